#include "runtime/validation/operation_rules.h"

#include <algorithm>

#include "runtime/model/levels.h"
#include "runtime/operations/matching.h"
#include "runtime/validation/control_flow_rules.h"

namespace nnemu {
namespace {

Status check_operand_list(const Model& model, const std::vector<OperandIndex>& list, std::string_view side) {
  if (list.empty()) return bad_data("it has no {}s", side);
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (model.operands.has(list[at])) continue;
    return bad_data("{} {} is operand {}, but the model has only {} operands", side, at, position(list[at]),
                    model.operands.size());
  }
  return {};
}

FeatureLevel level_without_definition(OperationCode code) {
  if (code == OperationCode::kCustom || code == OperationCode::kCallback) return FeatureLevel::kBeyondDrivers;
  return is_extension(code) ? FeatureLevel::k3 : FeatureLevel::k1;
}

// Returns the value of an INT32 or BOOL that was set directly. A value in a memory object may still change.
std::optional<std::int32_t> fixed_scalar(const Operand& operand) {
  if (!operand.value || operand.in_memory) return std::nullopt;
  if (operand.type.code == OperandCode::kBool) return ops::view_of(operand).flag() ? 1 : 0;
  if (operand.type.code == OperandCode::kInt32) return ops::view_of(operand).integer();
  return std::nullopt;
}

// Returns the number of inputs that remain after removing trailing ones that hold their default values.
std::size_t count_needed_inputs(const Model& model, const Operation& operation, const OperationView& view) {
  const ops::Definition* definition = ops::find_definition(operation.code);
  const std::size_t count = operation.inputs.size();
  if (definition == nullptr || !fixed_scalar(model.operands[operation.inputs.back()])) return count;
  const ops::Signature& signature = ops::closest_signature(*definition, view);
  std::size_t needed = count;
  for (std::size_t at = count; at-- > 0;) {
    const ops::Slot& slot = ops::slot_at(signature.inputs, count, at);
    if (!slot.default_value || slot.default_value != fixed_scalar(model.operands[operation.inputs[at]]))
      break;
    // The list may end only before a trailing slot, so inputs that belong together are removed together.
    if (slot.trailing_level != 0) needed = at;
  }
  return needed;
}

Status with_operation_name(const Model& model, const Operation& operation, const Status& status) {
  return status.ok() ? status : status.within(describe_with_inputs(operation, model.operands));
}

}  // namespace

Status OperationRules::check(const Model& model, const Operation& operation) {
  return with_operation_name(model, operation, check_form(model, operation).status());
}

Status OperationRules::finish(const Model& model, Operation& operation) {
  const Result<FeatureLevel> level = finish_form(model, operation);
  if (level.ok()) operation.level = *level;
  return with_operation_name(model, operation, level.status());
}

Result<FeatureLevel> OperationRules::check_form(const Model& model, const Operation& operation) {
  const ops::Definition* definition = ops::find_definition(operation.code);
  if (definition == nullptr) NNEMU_TRY(check_code_without_definition(operation.code));
  if (operation.code == OperationCode::kCallback && !operation.callback)
    return bad_data("it has no callback");
  NNEMU_TRY(check_operand_list(model, operation.inputs, "input"));
  NNEMU_TRY(check_operand_list(model, operation.outputs, "output"));
  if (definition == nullptr) return level_without_definition(operation.code);

  declared_.assign(model, operation);
  NNEMU_TRY_VALUE(level, ops::check_against(*definition, declared_.view()));
  if (is_control_flow(operation.code)) NNEMU_TRY(check_control_flow(model, operation));
  return level;
}

Status OperationRules::check_code_without_definition(OperationCode code) const {
  if (code == OperationCode::kOemOperation || code == OperationCode::kCustom ||
      code == OperationCode::kCallback)
    return {};
  if (extensions_ != nullptr && extensions_->name_for(extension_prefix(code)) != nullptr) return {};
  return bad_data("{} is not an operation code", static_cast<std::int32_t>(code));
}

Result<FeatureLevel> OperationRules::finish_form(const Model& model, Operation& operation) {
  NNEMU_TRY_VALUE(level, check_form(model, operation));
  if (is_extension(operation.code) && extensions_->find(extension_prefix(operation.code)) == nullptr) {
    return bad_data("no driver declares extension '{}'",
                    *extensions_->name_for(extension_prefix(operation.code)));
  }
  if (const std::size_t needed = count_needed_inputs(model, operation, declared_.view());
      needed < operation.inputs.size()) {
    operation.inputs.resize(needed);
    // The shorter form may have a lower feature level, so it is matched again.
    return finish_form(model, operation);
  }

  for (const OperandIndex output : operation.outputs)
    level = std::max(level, level_of(model.operands[output].type));
  for (const OperandIndex input : operation.inputs) {
    const Operand& operand = model.operands[input];
    level = std::max(level, level_of(operand.type));
    if (!operand.model) continue;
    const Referenced& referenced = summarize(*operand.model);
    if (referenced.depth > kMaxModelNesting)
      return bad_data("its models nest more than {} deep", kMaxModelNesting);
    level = std::max(level, referenced.level);
  }
  if (operation.code == OperationCode::kWhile && loops_over_unknown_size(model, operation)) {
    return FeatureLevel::kBeyondDrivers;
  }
  return level;
}

const OperationRules::Referenced& OperationRules::summarize(const Model& model) {
  if (const auto known = referenced_.find(&model); known != referenced_.end()) return known->second;
  Referenced summary{.level = level_of(model)};
  for (const Operand& operand : model.operands) {
    if (operand.model) summary.depth = std::max(summary.depth, summarize(*operand.model).depth + 1);
  }
  return referenced_[&model] = summary;
}

}  // namespace nnemu
