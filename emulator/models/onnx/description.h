#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "emulator/models/graph/tensor.h"

// An ONNX model as plain data, in which values are still linked by name. The file reader fills it in from
// Protobuf messages, and anything else that has ONNX nodes can do the same. build_graph() does the rest.
namespace nnemu::source::onnx {

// The opsets of the standard domain whose operators nnemu knows.
inline constexpr std::int32_t kOldestOpset = 7;
inline constexpr std::int32_t kNewestOpset = 27;

inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

struct GraphDescription;

// Inside a function, this stands for an attribute of the node that calls the function.
struct AttributeReference {
  std::string name;
};

// A single number or text is held as a list of one. An attribute of a kind that no operator of ours takes is
// held as std::monostate.
using Attribute =
    std::variant<std::monostate, std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>,
                 Tensor, std::shared_ptr<const GraphDescription>, AttributeReference>;
using Attributes = std::map<std::string, std::shared_ptr<const Attribute>, std::less<>>;

template <class T>
std::shared_ptr<const Attribute> make_attribute(std::vector<T> values) {
  return std::make_shared<const Attribute>(std::move(values));
}

struct NodeDescription {
  std::string operator_name;
  std::vector<std::string> inputs;  // An empty name stands for an input or output that is left out.
  std::vector<std::string> outputs;
  Attributes attributes;
  std::string domain;    // It is empty for the standard one.
  std::string overload;  // Tells functions of the same name apart.
  std::string name;
};

struct DimensionDescription {
  std::optional<std::int64_t> size;  // An open dimension has none.
  std::string name;                  // Open dimensions with the same name are meant to be equal.
};

struct ValueDescription {
  std::string name;
  ElementType type = ElementType::kUndeclared;
  std::optional<std::vector<DimensionDescription>> shape;
};

struct GraphDescription {
  std::string name;
  std::vector<NodeDescription> nodes;  // They may be in any order.
  std::vector<Tensor> constants;
  std::vector<ValueDescription> inputs;  // One that has the name of a constant is that constant.
  std::vector<ValueDescription> outputs;
  // The types and shapes that the file declares for intermediate tensors, in ONNX's `value_info`.
  std::vector<ValueDescription> inner_values;
};

using Opsets = std::map<std::string, std::int32_t, std::less<>>;  // The version of each domain.

struct FunctionDescription {
  std::string domain;
  std::string name;
  std::string overload;
  GraphDescription body;
  Attributes defaults;
  Opsets opsets;
};

struct ModelDescription {
  GraphDescription graph;
  Opsets opsets;
  std::vector<FunctionDescription> functions;
  std::string file;            // The path for messages.
  std::size_t file_bytes = 0;  // It includes the external weights.
};

// Converts one of ONNX's codes for element types, which ONNX Runtime's C API shares.
ElementType element_type_of(std::int64_t code);
// Returns a name from a model as it may be shown: valid UTF-8 on one line, of bounded length.
std::string shown_name(std::string_view name);

// Returns the names that a node reads: its inputs, and those that its subgraphs take from outside.
std::vector<std::string_view> names_read_by(const NodeDescription& node);
// Returns the positions of the nodes in an order in which they can run, as close to the given one as it can.
// Throws InvalidModel if they form a cycle.
std::vector<std::size_t> execution_order(const std::vector<NodeDescription>& nodes);

}  // namespace nnemu::source::onnx
