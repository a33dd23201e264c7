#include "tests/runtime/validation/mutator.h"

#include "runtime/validation/model_builder.h"
#include "tests/runtime/validation/edits.h"

namespace nnemu::test {

Model with_reader(Model model) {
  const OperandIndex result = model.outputs[0];
  if (!model.operands[result].type.is_tensor()) return model;
  set_lifetime(model, result, Lifetime::kTemporary);
  const OperandIndex rank = add_operand(model, {OperandCode::kInt32}, Lifetime::kOutput);
  model.operations.push_back({OperationCode::kRank, {result}, {rank}});
  return model;
}

Result<SharedModel> rebuild(const Model& model) {
  ModelBuilder builder;
  for (const Operand& operand : model.operands) {
    NNEMU_TRY_VALUE(index, builder.add_operand(operand.type));
    if (operand.lifetime == Lifetime::kConstant) NNEMU_TRY(builder.set_value(index, operand.value));
    if (operand.lifetime == Lifetime::kOmitted) NNEMU_TRY(builder.set_value(index, nullptr, 0));
    if (operand.lifetime == Lifetime::kModel) NNEMU_TRY(builder.set_value_from_model(index, operand.model));
  }
  for (const Operation& operation : model.operations) {
    NNEMU_TRY(builder.add_operation(operation.code, operation.inputs, operation.outputs));
  }
  NNEMU_TRY(builder.identify_inputs_and_outputs(model.inputs, model.outputs));
  return builder.finish();
}

}  // namespace nnemu::test
