#include "tests/runtime/validation/edits.h"

namespace nnemu::test {

void emit(const MutantSink& sink, const Model& model, std::string change, Validity validity,
          const Edit& edit) {
  Mutant mutant{std::move(change), model, validity};
  edit(mutant.model);
  sink(mutant);
}

void emit_operand(const MutantSink& sink, const Model& model, OperandIndex index, std::string_view change,
                  Validity validity, const std::function<void(Operand&)>& edit) {
  emit(sink, model, fmt::format("operand {}: {}", position(index), change), validity,
       [&](Model& mutant) { edit(mutant.operands[index]); });
}

void fit_value(Operand& operand) {
  if (operand.lifetime != Lifetime::kConstant) return;
  std::vector<std::byte> bytes;
  if (operand.value) bytes.assign(operand.value->bytes().begin(), operand.value->bytes().end());
  bytes.resize(operand.type.bytes());
  operand.value = Constant::of(std::move(bytes));
}

void set_lifetime(Model& model, OperandIndex index, Lifetime lifetime) {
  std::erase(model.inputs, index);
  std::erase(model.outputs, index);
  if (lifetime == Lifetime::kInput) model.inputs.push_back(index);
  if (lifetime == Lifetime::kOutput) model.outputs.push_back(index);
  model.operands[index].lifetime = lifetime;
  fit_value(model.operands[index]);
}

OperandIndex add_operand(Model& model, OperandType type, Lifetime lifetime) {
  const OperandIndex index = model.operands.add({std::move(type)});
  set_lifetime(model, index, lifetime);
  return index;
}

}  // namespace nnemu::test
