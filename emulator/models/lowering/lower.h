#pragma once

#include <span>
#include <string>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/loaded_model.h"
#include "emulator/models/lowering/target.h"

// Lowering turns nodes of a source graph into a Model whose operations compute their values. Nothing is
// lowered until one of these functions is called. They may be called from any thread, and throw InputError.
namespace nnemu::source {

// A value that lasts from one run to the next. Models that are lowered from parts of one graph may share a
// state, so the caller keeps one buffer for each key, and passes it from model to model in the order that
// they run.
struct State {
  std::string key;
  cpu::Tensor first_value;
};

struct LoweredNodes {
  // It is null if nothing outside these nodes needs them to run, as when they only unpack weights.
  SharedModel model;
  // The tensors of the entry subgraph that are the model's first inputs and outputs, each with the type that
  // boundary_type() gives. Constants are never inputs, even if other nodes compute them. The outputs are the
  // tensors that other nodes read or that the graph returns.
  std::vector<TensorIndex> inputs;
  std::vector<TensorIndex> outputs;
  std::vector<State> states;  // These follow the tensors, among both the inputs and the outputs.
  // The node that each operation computes, by Operation::number. A node may have any number of operations.
  // A constant that is too large to fold is computed again here, under the name of the node that writes it.
  std::vector<NodeIndex> node_of_operation;
  // Describes the nodes whose values cannot be computed. Each is one custom operation of the model.
  std::vector<std::string> unsupported;
};

// Lowers some nodes of the entry subgraph, such as a delegate's partition. `nodes` may be in any order. The
// target may not be kNnapi, because all parts must agree on the type of int64; use kNnapiWithInt64. Running
// the parts of a graph one after another gives the same values however it was partitioned. A graph output
// that no node writes is either a graph input, or a constant that constant_value() gives.
LoweredNodes lower_nodes(const SharedGraph& graph, std::span<const NodeIndex> nodes, Target target);

// Lowers the whole entry subgraph, with its inputs and outputs in the author's order.
LoadedModel lower_graph(const SharedGraph& graph, Target target);

// Returns the type of the operand that holds a tensor as an input or output of a lowered model. A scalar has
// the shape [1], the leading dimensions of a rank above 4 are merged, and a run-time shape is left unknown.
OperandType boundary_type(const Tensor& tensor, Target target);
// Describes how such an operand looks to the model's author.
LoadedModel::Port port_of(const Tensor& tensor, Target target);

// Returns a stored or derived constant of the entry subgraph, dense and in its boundary type.
cpu::Tensor constant_value(const SharedGraph& graph, TensorIndex tensor, Target target);

}  // namespace nnemu::source
