#pragma once

#include <optional>
#include <vector>

#include "emulator/models/graph/errors.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/graph/shapes.h"
#include "emulator/models/lowering/emitter.h"

namespace nnemu::source {

class Analyser;

// A node with the values that its arguments have in one pass over a subgraph. `at` is an index into
// Node::arguments, or into Node::outputs for an output. Asking for an argument or an output that is missing
// throws InvalidModel.
class NodeView {
 public:
  // `arguments` has an entry for each of the node's arguments, which is empty for an omitted one.
  NodeView(const Subgraph& subgraph, const Node& node, const std::vector<std::optional<Value>>& arguments)
      : subgraph_(subgraph), node_(node), arguments_(arguments) {}

  const Node& node() const { return node_; }
  std::size_t input_count() const { return arguments_.size(); }
  std::size_t output_count() const { return node_.outputs.size(); }
  bool has_input(std::size_t at) const { return at < arguments_.size() && arguments_[at].has_value(); }
  bool has_output(std::size_t at) const { return subgraph_.output(node_, at) != nullptr; }

  const Dimensions& shape(std::size_t at) const { return argument(at).shape(); }
  std::size_t rank(std::size_t at) const { return argument(at).rank(); }
  std::size_t elements(std::size_t at) const { return argument(at).elements(); }
  std::uint32_t dimension(std::size_t at, std::int64_t axis) const {
    return shape(at)[axis_in(rank(at), axis)];
  }
  // Returns the shape of argument `at`, and throws InvalidModel unless it has that rank.
  const Dimensions& shape_of_rank(std::size_t at, std::size_t rank) const {
    return argument(at).of_rank(rank).shape();
  }
  ElementType type(std::size_t at) const { return input_tensor(at).type; }

  // Returns true if the values of the argument are known before the model runs.
  bool is_known(std::size_t at) const { return argument(at).constant != nullptr; }
  // These read the values of an argument, and throw NeedsRunTimeValues if those are not known yet. An int64
  // that does not fit 32 bits becomes the nearest number that does.
  Integers integers(std::size_t at) const { return argument(at).integers(); }
  std::int32_t integer(std::size_t at) const { return argument(at).as({}).integers().front(); }
  std::vector<double> numbers(std::size_t at) const { return argument(at).numbers(); }
  double number(std::size_t at) const { return argument(at).number(); }
  std::size_t axis(std::size_t at, std::size_t rank) const { return axis_in(rank, integer(at)); }

  // Use these for types and quantisation only. In a loop, their shapes may be those of another iteration.
  const Tensor& input_tensor(std::size_t at) const;
  const Tensor& output_tensor(std::size_t at = 0) const;
  const Subgraph& subgraph() const { return subgraph_; }

  // In a shape rule, a value has its shape and perhaps its constant, but names no operand.
  const Value& argument(std::size_t at) const;
  Values arguments(std::size_t first = 0) const;

 private:
  const Subgraph& subgraph_;
  const Node& node_;
  const std::vector<std::optional<Value>>& arguments_;
};

// Holds what an operator's `infer` reads and fills in.
class Inference : public NodeView {
 public:
  struct Output {
    Dimensions shape;
    ElementType type = ElementType::kUndeclared;
    std::shared_ptr<const Constant> constant;
  };

  // The outcome of inferring a subgraph.
  struct Call {
    Values outputs;
    std::vector<ElementType> types;
    Work work;
  };

  Inference(const NodeView& node, Analyser& analyser) : NodeView(node), analyser_(analyser) {}

  // Sets the shape of output `at`. Its element type is the one that the file declares. If there is none, it
  // is `type`, or else that of argument 0. Setting an output that the node omits does nothing.
  void set_shape(Dimensions shape, std::size_t at = 0, ElementType type = ElementType::kUndeclared);
  // Sets an output whose values follow from shapes alone. They are converted to its element type.
  void set_integers(Dimensions shape, const Integers& values, std::size_t at = 0);

  // `elements` is by default the number in all outputs. The bytes are counted for every operator alike.
  void set_work(WorkClass kind, double multiply_adds = 0, std::optional<double> elements = {});
  // Sets the work of an operator that reads only as much of one argument as it writes, such as a table
  // lookup.
  void set_partial_copy_work(std::size_t at = 0);

  // Computes an operation whose output size depends on the data. Set an estimate first, because this throws
  // NeedsRunTimeValues unless all the arguments are known. See Emitter::evaluate.
  Values evaluate(OperationCode code, const Emitter::Arguments& arguments,
                  const std::vector<OperandType>& results);

  // Infers a subgraph for inputs with those shapes and constants. Its work is not yet counted.
  Call call(SubgraphIndex subgraph, const Values& inputs, const std::vector<ElementType>& types = {});
  // Counts the work of a called subgraph. Once this is used, the sum replaces whatever set_work() gave.
  void add_work(const Work& work);
  // Gives the node the call's outputs. Throws NeedsRunTimeValues if any has a run-time shape.
  void set_outputs(const Call& call);

  Analyser& analyser() const { return analyser_; }
  const std::vector<std::optional<Output>>& outputs() const { return outputs_; }
  // Returns the work that was set, with the bytes added.
  Work work() const;

 private:
  Analyser& analyser_;
  std::vector<std::optional<Output>> outputs_{output_count()};
  std::optional<Work> called_work_;
  Work work_{.kind = WorkClass::kNone};
  std::optional<double> elements_;
  // The argument that was given to set_partial_copy_work().
  std::optional<std::size_t> partly_read_;
};

}  // namespace nnemu::source
