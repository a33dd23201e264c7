#include "runtime/graph/operation_draft.h"

#include <algorithm>

#include "runtime/graph/plain_value.h"
#include "runtime/operations/analysis.h"
#include "runtime/operations/matching.h"
#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

// The operation, read by one signature.
struct Reading {
  OperationDraft draft;
  std::size_t distance = 0;
  std::size_t conversions = 0;
};

std::vector<OperandView> views_of(const std::vector<Operand>& operands) {
  std::vector<OperandView> views(operands.size());
  std::ranges::transform(operands, views.begin(), ops::view_of);
  return views;
}

OperandCode intended_main_type(const WrittenOperation& written, const ops::Signature& signature) {
  for (std::size_t at = 0; at < written.inputs.size(); ++at) {
    const auto* index = std::get_if<OperandIndex>(&written.inputs[at]);
    if (index && ops::slot_at(signature.inputs, written.inputs.size(), at).kind == ops::Slot::Kind::kMain) {
      return written.operands[*index].type.code;
    }
  }
  for (std::size_t at = 0; at < written.outputs.size(); ++at) {
    const std::optional<OperandType>& stated = written.outputs[at].type;
    if (stated &&
        ops::slot_at(signature.outputs, written.outputs.size(), at).kind == ops::Slot::Kind::kMain) {
      return stated->code;
    }
  }
  return signature.types.front().code;
}

// The operand of a referenced model that stands at `at` in its list of inputs or outputs, if there is one.
const OperandType* inner_type(const Operand& reference, std::vector<OperandIndex> Model::* list,
                              std::size_t at) {
  const Model* model = reference.model.get();
  return model != nullptr && at < (model->*list).size() ? &model->operands[(model->*list)[at]].type : nullptr;
}

// Input 1 is a model in both IF and WHILE, and says what the values that follow must be.
const OperandType* passed_type(OperationCode code, const std::vector<Operand>& earlier) {
  const std::size_t first = code == OperationCode::kIf ? 3 : 2;
  if (!is_control_flow(code) || earlier.size() < first) return nullptr;
  return inner_type(earlier[1], &Model::inputs, earlier.size() - first);
}

Status read_inputs(const WrittenOperation& written, std::span<const ops::Slot> slots, OperandCode main,
                   Reading& reading) {
  std::vector<Operand>& inputs = reading.draft.inputs;
  for (const Graph::Input& input : written.inputs) {
    if (const auto* index = std::get_if<OperandIndex>(&input)) {
      inputs.push_back(written.operands[*index]);
      continue;
    }
    const ops::Slot& slot = ops::slot_at(slots, written.inputs.size(), inputs.size());
    const OperandType* passed = passed_type(written.code, inputs);
    Result<PlainOperand> plain =
        passed ? operand_for(input, ops::tensor(slot.name), passed->code) : operand_for(input, slot, main);
    if (!plain.ok()) {
      return bad_data("{} {}", ops::describe_slot("input", inputs.size(), slot), plain.status().message());
    }
    if (passed && plain->operand.lifetime == Lifetime::kOmitted) plain->operand.type = *passed;
    reading.conversions += plain->converted ? 1 : 0;
    inputs.push_back(std::move(plain->operand));
  }
  return {};
}

bool lacks_scale(const OperandType& type) {
  return is_quantized(type.code) && type.code != ops::kPerChannel && type.scale == 0;
}

bool states_quantization(const Graph::Output& output) { return output.type && !lacks_scale(*output.type); }

// A result is quantised like the first input of its type, unless that is stated.
OperandType usual_result(const Graph::Output& output, OperandCode usual, const std::vector<Operand>& inputs) {
  OperandType type = output.type.value_or(OperandType{usual});
  const auto like = std::ranges::find_if(inputs, [&](const Operand& input) {
    return input.type.code == type.code && input.lifetime != Lifetime::kOmitted;
  });
  if (lacks_scale(type) && like != inputs.end()) ops::copy_quantization(like->type, type);
  return type;
}

Result<Reading> read_as(const WrittenOperation& written, const ops::Signature& signature) {
  const OperandCode main = intended_main_type(written, signature);
  Reading reading;
  OperationDraft& draft = reading.draft;
  NNEMU_TRY(read_inputs(written, signature.inputs, main, reading));
  for (const Graph::Output& output : written.outputs) {
    const ops::Slot& slot = ops::slot_at(signature.outputs, written.outputs.size(), draft.outputs.size());
    draft.outputs.push_back(usual_result(output, ops::usual_type(slot, main), draft.inputs));
  }
  reading.distance = ops::distance_from(signature, {written.code, views_of(draft.inputs), draft.outputs});
  return reading;
}

// With no signature to go by, plain values are what they look like and results are like input 0.
Result<Reading> read_freely(const WrittenOperation& written) {
  if (written.inputs.empty()) return bad_data("it has no inputs");
  const auto* first = std::get_if<OperandIndex>(&written.inputs.front());
  const ops::Slot anything = ops::Slot{"value", ops::Slot::Kind::kAny}.repeated();
  return read_as(written,
                 {{{first ? written.operands[*first].type.code : ops::kF32, 1}}, {anything}, {anything}});
}

Result<Reading> best_reading(const WrittenOperation& written, const ops::Definition& definition) {
  const auto cost = [](const Reading& reading) { return std::pair(reading.distance, reading.conversions); };
  std::optional<Reading> best;
  Status refusal;
  for (const ops::Signature& signature : definition.signatures) {
    if (!ops::takes_count(signature.inputs, written.inputs.size()) ||
        !ops::takes_count(signature.outputs, written.outputs.size())) {
      continue;
    }
    Result<Reading> reading = read_as(written, signature);
    if (!reading.ok() && refusal.ok()) refusal = reading.status();
    if (reading.ok() && (!best || cost(*reading) < cost(*best))) best = *std::move(reading);
  }
  if (best) return *std::move(best);
  if (!refusal.ok()) return refusal;
  return read_freely(written);  // The counts are wrong, which the check of the signature will say.
}

// What is known whichever of the two shapes a value has.
Dimensions common_dimensions(const Dimensions& a, const Dimensions& b) {
  if (a.size() != b.size()) return {};
  Dimensions common(a.size());
  std::ranges::transform(a, b, common.begin(),
                         [](std::uint32_t x, std::uint32_t y) { return x == y ? x : 0; });
  return common;
}

// A result of IF comes from either branch, and one of WHILE from the body or, after no round, from outside.
void infer_from_models(const WrittenOperation& written, OperationDraft& draft) {
  for (std::size_t at = 0; at < draft.outputs.size(); ++at) {
    const OperandType* one = inner_type(draft.inputs[1], &Model::outputs, at);
    const OperandType* other = written.code == OperationCode::kIf
                                   ? inner_type(draft.inputs[2], &Model::outputs, at)
                               : at + 2 < draft.inputs.size() ? &draft.inputs[at + 2].type
                                                              : nullptr;
    if (one == nullptr || other == nullptr) continue;  // The rules of control flow will refuse it.
    OperandType& result = draft.outputs[at];
    if (!written.outputs[at].type) result = one->with_dimensions({});
    if (!states_quantization(written.outputs[at])) ops::copy_quantization(*one, result);
    const Dimensions common = common_dimensions(one->dimensions, other->dimensions);
    result.dimensions = merge_dimensions(result.dimensions, common).value_or(result.dimensions);
  }
}

Status infer_from_rule(const WrittenOperation& written, const ops::Definition& definition,
                       const OperationView& view, OperationDraft& draft) {
  const auto is_exact = [](const OperandView& input) {
    return input.omitted || input.type->has_known_size();
  };
  if (!std::ranges::all_of(view.inputs, is_exact) || !ops::parameters_known(view)) return {};
  NNEMU_TRY_VALUE(inferred, ops::infer_outputs(view));
  for (std::size_t at = 0; at < inferred.size(); ++at) {
    OperandType& result = draft.outputs[at];
    if (!states_quantization(written.outputs[at])) ops::copy_quantization(inferred[at], result);
    if (!definition.shapes_depend_on_data) {
      result.dimensions = inferred[at].dimensions;
    } else if (result.dimensions.empty()) {
      result.dimensions.resize(inferred[at].rank());
    }
  }
  return {};
}

// Shape rules trust what the builder has checked, so a draft must pass the same first.
Status check_draft(const OperationDraft& draft) {
  for (std::size_t at = 0; at < draft.inputs.size(); ++at) {
    const Status status = check_finished_operand(draft.inputs[at]);
    if (!status.ok()) return status.within(fmt::format("input {}", at));
  }
  return {};
}

}  // namespace

Result<OperationDraft> draft_operation(const WrittenOperation& written) {
  if (written.outputs.empty()) return bad_data("it has no outputs");
  const ops::Definition* definition = ops::find_definition(written.code);
  NNEMU_TRY_VALUE(reading, definition ? best_reading(written, *definition) : read_freely(written));
  OperationDraft& draft = reading.draft;
  if (definition == nullptr) return std::move(draft);

  if (!states_quantization(written.outputs[0])) ops::quantize_to(definition->result_range, draft.outputs[0]);
  const std::vector<OperandView> inputs = views_of(draft.inputs);
  const OperationView view{written.code, inputs, draft.outputs};
  NNEMU_TRY(check_draft(draft));
  NNEMU_TRY(ops::check_against(*definition, view));
  if (is_control_flow(written.code)) {
    infer_from_models(written, draft);
  } else {
    NNEMU_TRY(infer_from_rule(written, *definition, view, draft));
  }
  for (std::size_t at = 0; at < draft.outputs.size(); ++at) {
    if (lacks_scale(draft.outputs[at]))
      return bad_data("output {} is quantised, so its scale must be stated", at);
  }
  return std::move(draft);
}

}  // namespace nnemu
