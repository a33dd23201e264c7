#pragma once

#include <unordered_map>

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/lowering/target.h"
#include "emulator/models/lowering/value.h"

// Turns the tensors of a source graph into operand types and constants.
namespace nnemu::source {

// Returns the type, without dimensions, of the operand that holds ("carries") such a tensor at run time. For
// example, int4 is carried as int8. The code is kOpaque if nnemu cannot compute on the type.
OperandType carrier_type(ElementType type, const Quantization& quantization, Target target);
OperandType carrier_type(const Tensor& tensor, Target target);

// Returns a scale that an operand can have. Converters write 0 or infinity for a channel whose weights are
// all zero, and TFLite's kernels then multiply by zero.
float usable_scale(float scale);

// Throws InvalidModel if a stored constant has fewer bytes than its shape needs.
void check_stored_size(const Tensor& tensor);

// Returns the value of a stored or folded constant. It is dense, with 4-bit integers and bfloat16 widened.
// Weights whose quantisation no operand can describe, such as blockwise ones, become float32. The value has
// no constant if the tensor's data is missing.
Value unpack_constant(const Tensor& tensor, Target target, Budget& budget);

// Unpacks each constant of a graph once, within a budget that the rest of the same pass shares.
class ConstantStore {
 public:
  // `owner` is a shared pointer to `graph`, or null. Without it no node can be lowered at run time (see
  // run_time.h), because the model would have to keep the graph alive.
  ConstantStore(const Graph& graph, Target target, SharedGraph owner = nullptr);

  const Graph& graph() const { return graph_; }
  const SharedGraph& owner() const { return owner_; }
  Target target() const { return target_; }
  Budget& budget() { return budget_; }

  const Value& value_of(const Tensor& tensor);

 private:
  const Graph& graph_;
  SharedGraph owner_;
  Target target_;
  Budget budget_;
  std::unordered_map<const Tensor*, Value> values_;
};

}  // namespace nnemu::source
