#include "runtime/model/model.h"

#include "runtime/core/format.h"

namespace nnemu {

std::string_view describe(Lifetime lifetime) {
  switch (lifetime) {
    case Lifetime::kInput:
      return "a model input";
    case Lifetime::kOutput:
      return "a model output";
    case Lifetime::kConstant:
      return "a constant";
    case Lifetime::kOmitted:
      return "omitted";
    case Lifetime::kModel:
      return "a model";
    case Lifetime::kTemporary:
      break;
  }
  return "a temporary";
}

std::string describe(const Model& model, OperandIndex index) {
  if (model.operands.has(index) && !model.operands[index].name.empty()) {
    return fmt::format("tensor '{}'", model.operands[index].name);
  }
  return fmt::format("operand {}", position(index));
}

std::string describe(const Model& model, OperationIndex index) { return describe(model.operations[index]); }

std::string describe(const Operation& operation) {
  const std::string_view kind = is_extension(operation.code) ? "extension" : name_of(operation.code);
  if (operation.name.empty()) return fmt::format("operation {} ({})", operation.number, kind);
  return fmt::format("operation {} ({} '{}')", operation.number, kind, operation.name);
}

std::string describe_with_inputs(const Operation& operation,
                                 const IndexedVector<OperandIndex, Operand>& operands) {
  constexpr std::size_t kMaxNames = 3;
  std::string text = describe(operation);
  std::size_t names = 0;
  for (const OperandIndex input : operation.inputs) {
    if (!operands.has(input) || operands[input].name.empty()) continue;
    if (names == kMaxNames) return text + ", ...";
    text += fmt::format("{} '{}'", names++ == 0 ? " of" : ",", operands[input].name);
  }
  return text;
}

}  // namespace nnemu
