#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/onnx/description.h"
#include "emulator/models/onnx/input_shapes.h"

// Turns the description of a model into a source graph, by linking names to tensors and decoding each node.
// As in ONNX Runtime, Constant nodes become stored tensors, and a call of a function becomes the function's
// nodes. Those are numbered after the file's own.
namespace nnemu::source::onnx {

// The graph is not yet analysed. Throws InvalidModel and TooLarge.
Graph build_graph(const ModelDescription& model, const InputShapes& shapes);

// Holds what all the subgraphs of one model share while they are built.
struct BuildContext {
  using FunctionKey =
      std::tuple<std::string_view, std::string_view, std::string_view>;  // Domain, name, overload.

  const InputShapes& shapes;
  Budget budget;
  Graph graph;
  std::map<FunctionKey, const FunctionDescription*> functions;
  std::size_t depth = 0;  // The current nesting depth of subgraphs and functions.
};

// Holds the names of one graph, or of one call of a function. It adds their tensors and nodes to a subgraph.
class NameScope {
 public:
  // The subgraph that is being built, which a graph shares with the functions that it calls.
  struct Target {
    Subgraph subgraph;
    std::unordered_map<TensorIndex, NodeIndex> writers;
    std::uint32_t next_number = 0;  // The number for the next node of an inlined function.
  };

  // Makes a scope that has no outer scope.
  NameScope(BuildContext& context, Target& target, const Opsets& opsets);

  BuildContext& context() const { return context_; }
  Tensor& tensor(TensorIndex index) const { return target_.subgraph.tensors[index]; }
  TensorIndex add_tensor(Tensor tensor);
  // Returns the tensor of that name, from this scope or an outer one, or kOmitted for an empty name.
  TensorIndex find(std::string_view name);
  const Node* writer_of(TensorIndex index) const;
  const ValueDescription* declaration_of(std::string_view name) const;

  // Fills in the target with a whole graph. `types` has the types of its inputs, which need not declare any.
  void add_graph(const GraphDescription& graph, const std::vector<ElementType>& types);

  struct Callee {
    const GraphDescription* graph;
    std::vector<ElementType> input_types;
    const Opsets* opsets = nullptr;  // By default it has those of this scope.
  };
  // Builds the subgraphs of one node. Each takes the run-time tensors that any of them reads from outside as
  // its last inputs, and those are appended to `arguments`. A stored constant is copied into the subgraph.
  std::vector<SubgraphIndex> add_subgraphs(const std::vector<Callee>& callees,
                                           std::vector<TensorIndex>& arguments);

 private:
  void define(std::string_view name, TensorIndex index);
  // `are_in_the_file` is false for the nodes of an inlined function, which are numbered after the graph's
  // own.
  void add_nodes(const GraphDescription& graph, bool are_in_the_file);
  void add_node(const NodeDescription& description, std::uint32_t number);
  void inline_function(const FunctionDescription& function, const NodeDescription& call,
                       const Attributes& attributes);
  // Replaces each AttributeReference with the attribute of the function's call.
  Attributes resolved(const Attributes& attributes) const;

  BuildContext& context_;
  Target& target_;
  const Opsets* opsets_;
  NameScope* outer_ = nullptr;                       // It is null for the main graph and for a function.
  const Attributes* function_attributes_ = nullptr;  // Inside a function, those of its call.
  std::string prefix_;                               // It starts the names inside a function.
  std::unordered_map<std::string_view, TensorIndex> names_;
  std::unordered_map<std::string_view, const ValueDescription*> declarations_;
  std::map<TensorIndex, TensorIndex>
      captures_;  // Maps a tensor of the outer scope to the input that holds it.
};

}  // namespace nnemu::source::onnx
