#pragma once

#include <optional>
#include <vector>

#include "runtime/model/model.h"
#include "runtime/operations/definition.h"

// Questions about one operation that its definition answers.
namespace nnemu::ops {

// The operand as declared. It must outlive the view.
OperandView view_of(const Operand& operand);

// The operands of one operation of a model, as declared. The model must outlive it.
class DeclaredOperation {
 public:
  DeclaredOperation() = default;
  DeclaredOperation(const Model& model, const Operation& operation) { assign(model, operation); }

  // Reuses the storage, so that a walk over a model does not allocate for each operation.
  void assign(const Model& model, const Operation& operation);
  OperationView view() const { return {code_, inputs_, outputs_}; }

 private:
  OperationCode code_ = OperationCode::kAdd;
  std::vector<OperandView> inputs_;
  std::vector<OperandType> outputs_;
};

// The slot that each input of a valid operation fills. Empty if it has no signature.
std::vector<const Slot*> input_slots(const OperationView& operation);

// True if every parameter of a valid operation has a value or is omitted.
bool parameters_known(const OperationView& operation);

// True if `declared` allows this shape. Unlike in merge_dimensions, a 0 in `exact` is a size.
bool is_as_declared(const Dimensions& exact, const Dimensions& declared);

// The types of the results, for a valid operation with exact input shapes and known parameters. It refuses
// wrongly omitted or empty inputs, runs the shape rule, and holds the outcome to the declared shapes (unless
// they depend on data) and to the size limit. Not for IF and WHILE.
Result<std::vector<OperandType>> infer_outputs(const OperationView& operation);

// What one run of an operation amounts to. The latency model turns it into time.
struct OperationLoad {
  double work = 0;              // A multiply-add is 2.
  double activation_bytes = 0;  // Tensors read that are not constant, and tensors written.
  double constant_bytes = 0;    // Constant tensors read.
};

// For an operation with exact shapes on both sides. One without a definition counts its output elements.
OperationLoad load_of(const OperationView& operation);

// The load of each operation, with unknown shapes inferred along the way. An entry is empty where it depends
// on run-time values, or where the operation is bound to fail; IF and WHILE always are.
IndexedVector<OperationIndex, std::optional<OperationLoad>> static_loads(const Model& model);

}  // namespace nnemu::ops
