#include "runtime/graph/operation_draft.h"

#include <algorithm>

#include "runtime/graph/plain_value.h"
#include "runtime/operations/analysis.h"
#include "runtime/operations/matching.h"
#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

// The operation as one signature interprets it, with measures of how well that signature fits.
struct SignatureMatch {
  OperationDraft draft;
  // The result of ops::distance_from(), which is 0 for an exact match.
  std::size_t distance = 0;
  // The number of plain values that had to change kind. It breaks ties between equal distances.
  std::size_t conversions = 0;
};

std::vector<OperandView> views_of(const std::vector<Operand>& operands) {
  std::vector<OperandView> views(operands.size());
  std::ranges::transform(operands, views.begin(), ops::view_of);
  return views;
}

// A signature's main type is the type that its kMain slots share. This takes it from the first such input
// that is an operand, or else from a stated output type, or else uses the signature's first type.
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

// Returns the type of input or output `at` of a referenced model, or null if there is none.
const OperandType* inner_type(const Operand& reference, std::vector<OperandIndex> Model::* list,
                              std::size_t at) {
  const Model* model = reference.model.get();
  return model != nullptr && at < (model->*list).size() ? &model->operands[(model->*list)[at]].type : nullptr;
}

// Returns the type that the next input of an IF or WHILE must have, or null for other inputs. In both
// operations, input 1 is a model whose own inputs define those types.
const OperandType* passed_type(OperationCode code, const std::vector<Operand>& earlier) {
  // The passed values follow the condition and two models of an IF, or the two models of a WHILE.
  const std::size_t first = code == OperationCode::kIf ? 3 : 2;
  if (!is_control_flow(code) || earlier.size() < first) return nullptr;
  return inner_type(earlier[1], &Model::inputs, earlier.size() - first);
}

Status convert_inputs(const WrittenOperation& written, std::span<const ops::Slot> slots, OperandCode main,
                      SignatureMatch& match) {
  std::vector<Operand>& inputs = match.draft.inputs;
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
    match.conversions += plain->converted ? 1 : 0;
    inputs.push_back(std::move(plain->operand));
  }
  return {};
}

bool lacks_scale(const OperandType& type) {
  return is_quantized(type.code) && type.code != ops::kPerChannel && type.scale == 0;
}

bool states_quantization(const Graph::Output& output) { return output.type && !lacks_scale(*output.type); }

// Unless its quantisation is stated, a result is quantised like the first input of the same type.
OperandType usual_result(const Graph::Output& output, OperandCode usual, const std::vector<Operand>& inputs) {
  OperandType type = output.type.value_or(OperandType{usual});
  const auto like = std::ranges::find_if(inputs, [&](const Operand& input) {
    return input.type.code == type.code && input.lifetime != Lifetime::kOmitted;
  });
  if (lacks_scale(type) && like != inputs.end()) ops::copy_quantization(like->type, type);
  return type;
}

Result<SignatureMatch> match_with(const WrittenOperation& written, const ops::Signature& signature) {
  const OperandCode main = intended_main_type(written, signature);
  SignatureMatch match;
  OperationDraft& draft = match.draft;
  NNEMU_TRY(convert_inputs(written, signature.inputs, main, match));
  for (const Graph::Output& output : written.outputs) {
    const ops::Slot& slot = ops::slot_at(signature.outputs, written.outputs.size(), draft.outputs.size());
    draft.outputs.push_back(usual_result(output, ops::usual_type(slot, main), draft.inputs));
  }
  match.distance = ops::distance_from(signature, {written.code, views_of(draft.inputs), draft.outputs});
  return match;
}

// Interprets an operation that has no signature. Plain values keep their natural types, and results get the
// type of input 0.
Result<SignatureMatch> match_without_signature(const WrittenOperation& written) {
  if (written.inputs.empty()) return bad_data("it has no inputs");
  const auto* first = std::get_if<OperandIndex>(&written.inputs.front());
  const ops::Slot anything = ops::Slot{"value", ops::Slot::Kind::kAny}.repeated();
  return match_with(written,
                    {{{first ? written.operands[*first].type.code : ops::kF32, 1}}, {anything}, {anything}});
}

Result<SignatureMatch> best_match(const WrittenOperation& written, const ops::Definition& definition) {
  const auto cost = [](const SignatureMatch& match) { return std::pair(match.distance, match.conversions); };
  std::optional<SignatureMatch> best;
  Status first_error;
  for (const ops::Signature& signature : definition.signatures) {
    if (!ops::takes_count(signature.inputs, written.inputs.size()) ||
        !ops::takes_count(signature.outputs, written.outputs.size())) {
      continue;
    }
    Result<SignatureMatch> match = match_with(written, signature);
    if (!match.ok() && first_error.ok()) first_error = match.status();
    if (match.ok() && (!best || cost(*match) < cost(*best))) best = *std::move(match);
  }
  if (best) return *std::move(best);
  if (!first_error.ok()) return first_error;
  return match_without_signature(
      written);  // The operand counts are wrong, which the signature check will report.
}

// Returns the dimensions on which two shapes agree, with the others unknown.
Dimensions common_dimensions(const Dimensions& a, const Dimensions& b) {
  if (a.size() != b.size()) return {};
  Dimensions common(a.size());
  std::ranges::transform(a, b, common.begin(),
                         [](std::uint32_t x, std::uint32_t y) { return x == y ? x : 0; });
  return common;
}

// A result of IF comes from either branch. A result of WHILE comes from the body, or from the operation's own
// input if the loop runs no iteration.
void infer_from_models(const WrittenOperation& written, OperationDraft& draft) {
  for (std::size_t at = 0; at < draft.outputs.size(); ++at) {
    const OperandType* one = inner_type(draft.inputs[1], &Model::outputs, at);
    const OperandType* other = written.code == OperationCode::kIf
                                   ? inner_type(draft.inputs[2], &Model::outputs, at)
                               : at + 2 < draft.inputs.size() ? &draft.inputs[at + 2].type
                                                              : nullptr;
    if (one == nullptr || other == nullptr) continue;  // Control flow validation will reject the operation.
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

// Shape rules assume that operands have passed the builder's checks, so a draft must pass them first.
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
  NNEMU_TRY_VALUE(match, definition ? best_match(written, *definition) : match_without_signature(written));
  OperationDraft& draft = match.draft;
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
