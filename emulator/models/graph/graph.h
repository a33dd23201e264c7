#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/models/graph/operator.h"
#include "emulator/models/graph/tensor.h"
#include "emulator/models/graph/work.h"
#include "runtime/core/index.h"

// The source graph holds a model's own tensors and nodes, whatever format it came in. Frameworks, support
// rules, the latency model and reports read it. A reader decodes a file or a live framework's nodes into
// these structs and calls analyse(). Values are computed by the models that emulator/models/lowering/ makes.
namespace nnemu::source {

enum class TensorIndex : std::uint32_t {};  // Within one subgraph.
enum class NodeIndex : std::uint32_t {};    // A position in a subgraph's order of execution.
enum class SubgraphIndex : std::uint32_t {};

// Marks an optional input or output that is left out.
inline constexpr TensorIndex kOmitted{0xffffffff};

// The file format, which decides how operators are named.
enum class Format : std::uint8_t { kTflite, kOnnx };

// Says what is left of a node once ONNX Runtime has optimised the graph. Every node of a TFLite model runs.
enum class Role : std::uint8_t {
  kRuns,
  // It is part of the operator that `Node::head` runs, as a BatchNormalization is of its Conv, or a
  // QuantizeLinear of its QDQ group. It goes wherever its head goes, and takes no time of its own.
  kMerged,
  kFolded,  // Its results are computed when the session is created, so it is in no partition.
};

struct Node {
  // Its number in the file. This equals its NodeIndex, unless nodes were reordered, removed or extracted.
  std::uint32_t number = 0;
  std::string name;           // The node's own name, or else that of its first output. It may be empty.
  std::string operator_name;  // As the file spells it: "CONV_2D", "Conv" or "edgetpu-custom-op".
  std::string domain;         // ONNX's operator domain, which is empty for the standard one.
  std::int32_t version = 1;   // TFLite's operator version, or the ONNX opset of the node's domain.
  // True if it is not one of the format's built-in operators.
  bool is_custom = false;

  std::vector<TensorIndex> inputs;  // As the file lists them.
  std::vector<TensorIndex> outputs;
  std::vector<TensorIndex> intermediates;  // These carry only the inner scales of TFLite's integer LSTM.
  std::vector<SubgraphIndex> subgraphs;    // The subgraphs that it may call.

  Operator op;
  // The inputs in the order that the operator's struct in emulator/models/operators/ lists after "Arguments".
  // Unlike `inputs`, they may include constants made from attributes, and the outer tensors that an ONNX
  // subgraph reads. Every run-time tensor that the node depends on is among them.
  std::vector<TensorIndex> arguments;

  Work work;  // Set by analyse().

  Role role = Role::kRuns;
  NodeIndex head{};  // It is set only for Role::kMerged, and names a node that runs.

  bool runs() const { return role == Role::kRuns; }
};

// Says which nodes touch a tensor.
struct TensorUses {
  std::optional<NodeIndex> writer;
  std::vector<NodeIndex> readers;  // The nodes that have it as an argument, in order and each once.
  bool is_output = false;          // True if the subgraph returns the tensor.
};

struct Subgraph {
  std::string name;
  IndexedVector<TensorIndex, Tensor> tensors;
  IndexedVector<NodeIndex, Node> nodes;  // Each comes after those that write its inputs.
  std::vector<TensorIndex> inputs;
  std::vector<TensorIndex> outputs;
  IndexedVector<TensorIndex, TensorUses> uses;  // Set by analyse().

  // These return null if the node has no such input, argument or output, or omits it.
  const Tensor* input(const Node& node, std::size_t at) const { return find(node.inputs, at); }
  const Tensor* argument(const Node& node, std::size_t at) const { return find(node.arguments, at); }
  const Tensor* output(const Node& node, std::size_t at = 0) const { return find(node.outputs, at); }

 private:
  const Tensor* find(const std::vector<TensorIndex>& list, std::size_t at) const {
    return at < list.size() && list[at] != kOmitted ? &tensors[list[at]] : nullptr;
  }
};

// A named entry point of a file that has several.
struct Signature {
  struct Alias {
    std::string name;  // The author's name for the tensor.
    TensorIndex tensor{};
  };
  std::string key;
  SubgraphIndex subgraph{};
  std::vector<Alias> inputs;
  std::vector<Alias> outputs;
};

struct Graph {
  Format format = Format::kTflite;
  std::string file;  // The path for messages. It is empty if the graph did not come from a file.
  // The size of the file with its weights. A larger file may unpack more constants; see Budget.
  std::size_t file_bytes = 0;
  IndexedVector<SubgraphIndex, Subgraph> subgraphs;
  SubgraphIndex entry{};  // The subgraph that runs, which is that of the chosen signature.
  std::vector<Signature> signatures;
  std::vector<std::string> variables;  // The names of the resource variables, which all subgraphs share.
  bool relaxed = false;                // True if the author allows float32 to be computed as float16.

  const Subgraph& main() const { return subgraphs[entry]; }
};

using SharedGraph = std::shared_ptr<const Graph>;

// Returns a description for messages, such as "operator 7 (CONV_2D 'stem/conv')".
std::string describe(const Node& node);

}  // namespace nnemu::source
