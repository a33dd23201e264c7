#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/models/graph/errors.h"
#include "emulator/models/graph/shapes.h"
#include "emulator/models/onnx/builder.h"

namespace nnemu::source::onnx {

class NodeReader;

// Reads the attributes of one kind of node, and returns its operator. By default the operator's arguments are
// the node's inputs, and each output has the type of the first input. It throws Unsupported if not even the
// shapes of the results can be worked out.
using Decoder = Operator (*)(NodeReader& node);

// Gives a decoder access to a node. Its functions throw InvalidModel for an attribute of the wrong kind, and
// for an attribute or input that is needed and missing.
class NodeReader {
 public:
  NodeReader(NameScope& scope, const NodeDescription& description, const Attributes& attributes, Node& node);

  // Completes the node, and returns a tensor for each of its outputs. `decoder` is null for an unknown
  // operator. A node with an attribute that its decoder does not read can only be timed, since its meaning is
  // not known.
  std::vector<Tensor> decode(Decoder decoder);

  std::int32_t opset() const { return node_.version; }
  const NodeDescription& description() const { return description_; }

  bool has(std::string_view name) const { return attributes_.contains(name); }
  // An integer that does not fit 32 bits becomes the nearest that does.
  std::int32_t integer(std::string_view name, std::optional<std::int32_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  float number(std::string_view name, float fallback);
  std::string text(std::string_view name, std::string_view fallback = {});
  ElementType element_type(std::string_view name, ElementType fallback);
  // The lists are empty if the attribute is missing.
  Integers integers(std::string_view name);
  std::vector<float> numbers(std::string_view name);
  std::vector<std::string> texts(std::string_view name);
  const GraphDescription& graph(std::string_view name);
  // Returns null if the attribute is missing.
  std::shared_ptr<const Attribute> attribute(std::string_view name);
  // Returns a list of numbers or a tensor as a stored tensor.
  Tensor stored(std::string_view name);
  // Accepts attributes that do not change the results.
  void ignore(std::initializer_list<std::string_view> names);

  // Returns the value that goes with a text attribute. The first choice is the default.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> choices) {
    const std::string given = text(name, choices.begin()->first);
    for (const auto& [word, value] : choices) {
      if (word == given) return value;
    }
    invalid("its `{}` cannot be '{}'", name, shown_name(given));
  }

  std::size_t input_count() const { return node_.inputs.size(); }
  // Returns kOmitted for an input that is left out.
  TensorIndex input(std::size_t at) const { return at < input_count() ? node_.inputs[at] : kOmitted; }
  bool has_input(std::size_t at) const { return input(at) != kOmitted; }
  std::string input_name(std::size_t at) const {
    return has_input(at) ? description_.inputs[at] : std::string();
  }
  const Tensor& input_tensor(std::size_t at) const;
  ElementType input_type(std::size_t at) const { return input_tensor(at).type; }
  const Tensor& tensor(TensorIndex index) const { return scope_.tensor(index); }
  // Returns null unless a node of the same subgraph writes the input.
  const Node* writer_of(std::size_t at) const { return scope_.writer_of(input(at)); }
  std::size_t output_count() const { return description_.outputs.size(); }
  bool has_output(std::size_t at) const { return at < output_count() && !description_.outputs[at].empty(); }

  // These make constants that serve as arguments.
  TensorIndex constant(Tensor tensor) { return scope_.add_tensor(std::move(tensor)); }
  TensorIndex scalar(std::int32_t value) { return constant(stored_integers({}, {value})); }
  // Many attributes became inputs in a later opset. Returns whichever the node has, or kOmitted.
  TensorIndex attribute_or_input(std::string_view name, std::size_t at);

  void set_arguments(std::vector<TensorIndex> arguments) { node_.arguments = std::move(arguments); }
  void set_type(ElementType type, std::size_t at = 0);
  // Marks the node as one that keeps its shapes and its work, but has no values.
  void cannot_compute(std::string reason) { uncomputable_ = std::move(reason); }
  // Builds the node's subgraphs, and appends what they read from outside to the arguments. The outputs get
  // the types of the first subgraph's, apart from its first `skipped_outputs`.
  std::vector<SubgraphIndex> add_subgraphs(const std::vector<NameScope::Callee>& callees,
                                           std::size_t skipped_outputs = 0);

 private:
  template <class T>
  const std::vector<T>& list(std::string_view name, std::string_view kind);

  NameScope& scope_;
  const NodeDescription& description_;
  const Attributes& attributes_;
  Node& node_;
  // The names of the attributes that the decoder has read or ignored.
  std::set<std::string, std::less<>> read_;
  // The element type of each output.
  std::vector<ElementType> types_;
  // The reason that was given to cannot_compute(), or empty.
  std::string uncomputable_;
};

// Returns the value of a Constant node.
Tensor read_constant(NodeReader& node);

// Defines a fused operator as a small graph of other nodes, which may read the inputs of the fused node. The
// node stays one node, whose work is that of the graph.
class Expansion {
 public:
  // The nodes have the meaning that they have in `opset`.
  explicit Expansion(NodeReader& node, std::int32_t opset = kNewestOpset)
      : node_(node), opsets_{{"", opset}} {}

  // These return the name of the value that they add. A name such as "com.microsoft:Gelu" has a domain.
  std::string constant(Tensor tensor);
  std::string add(std::string_view operator_name, std::vector<std::string> inputs,
                  Attributes attributes = {});
  // An empty name stands for a term that is left out.
  std::string sum(const std::string& a, const std::string& b) { return b.empty() ? a : add("Add", {a, b}); }
  std::vector<std::string> add_many(std::string_view operator_name, std::vector<std::string> inputs,
                                    Attributes attributes, std::size_t outputs);
  // Returns those of the fused node's attributes that it has.
  Attributes forwarded(std::initializer_list<std::string_view> names);

  // `outputs` has a value for each output that the fused operator can have.
  Operator finish(std::vector<std::string> outputs);

 private:
  std::string fresh_name();

  NodeReader& node_;
  Opsets opsets_;
  GraphDescription graph_;
  std::size_t name_count_ = 0;
};

inline std::shared_ptr<const Attribute> integer_attribute(std::int64_t value) {
  return make_attribute(std::vector{value});
}

}  // namespace nnemu::source::onnx
