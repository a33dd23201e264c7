#pragma once

#include <optional>
#include <vector>

#include "runtime/model/model.h"
#include "runtime/operations/definition.h"

// Shape inference and work estimates, derived from the operation definitions.
namespace nnemu::ops {

// Returns a view of an operand as declared. The operand must outlive the view.
OperandView view_of(const Operand& operand);

// Holds the declared operands of one operation of a model. The model must outlive it.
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

// Returns the slot of each input of a valid operation, or an empty list if the operation has no signature.
std::vector<const Slot*> input_slots(const OperationView& operation);

// Returns true if every parameter of a valid operation has a value or is omitted.
bool parameters_known(const OperationView& operation);

// Returns true if `declared` allows the shape `exact`. Unlike in merge_dimensions(), 0 in `exact` means
// empty.
bool is_as_declared(const Dimensions& exact, const Dimensions& declared);

// Returns the result types of a valid operation whose input shapes and parameters are known. It rejects
// inputs that are wrongly omitted or empty, and runs the shape rule. It then checks the results against the
// size limit and, unless they depend on data, the declared shapes. It does not handle IF and WHILE.
Result<std::vector<OperandType>> infer_outputs(const OperationView& operation);

// The arithmetic and memory traffic of one run of an operation. The latency model converts it to time.
struct OperationLoad {
  // It counts arithmetic operations. A multiply-add counts as 2.
  double work = 0;
  // It counts the non-constant tensors that are read, and the tensors that are written.
  double activation_bytes = 0;
  // It counts the constant tensors that are read.
  double constant_bytes = 0;
};

// Returns the load of an operation whose input and output shapes are known. The default estimate of work is
// the number of output elements.
OperationLoad load_of(const OperationView& operation);

// Returns the load of each operation, and infers unknown shapes to do so. An entry is empty for IF and WHILE,
// for a load that depends on run-time values, and for an operation that is certain to fail.
IndexedVector<OperationIndex, std::optional<OperationLoad>> static_loads(const Model& model);

}  // namespace nnemu::ops
