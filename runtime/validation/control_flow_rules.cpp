#include "runtime/validation/control_flow_rules.h"

#include <algorithm>
#include <span>

namespace nnemu {
namespace {

// A list of a model's operands, with the words that messages use for them.
struct OperandList {
  const Model& model;
  std::span<const OperandIndex> indices;
  std::string_view owner;  // For example, "the body's ".
  std::string_view noun;

  std::size_t size() const { return indices.size(); }
  const OperandType& operator[](std::size_t at) const { return model.operands[indices[at]].type; }
  OperandList first(std::size_t count) const { return {model, indices.first(count), owner, noun}; }
};

OperandList inputs_of(const Model& model, std::string_view owner) {
  return {model, model.inputs, owner, "input"};
}

OperandList outputs_of(const Model& model, std::string_view owner) {
  return {model, model.outputs, owner, "output"};
}

// Returns the inputs that follow the condition and the two branches of an IF, or the two models of a WHILE.
OperandList passed_values(const Model& model, const Operation& operation) {
  return {model, std::span(operation.inputs).subspan(operation.code == OperationCode::kIf ? 3 : 2), "",
          "value"};
}

OperandList results_of(const Model& model, const Operation& operation) {
  return {model, operation.outputs, "", "result"};
}

std::string with_quantization(const OperandType& type) {
  if (type.scale == 0 && type.zero_point == 0) return to_string(type);
  return fmt::format("{} with scale {} and zero point {}", to_string(type), type.scale, type.zero_point);
}

Status check_compatible(const OperandList& a, const OperandList& b) {
  if (a.size() != b.size()) {
    return bad_data("the number of {}{}s, {}, must be that of {}{}s, {}", a.owner, a.noun, a.size(), b.owner,
                    b.noun, b.size());
  }
  for (std::size_t at = 0; at < a.size(); ++at) {
    if (a[at].same_elements(b[at]) && merge_dimensions(a[at].dimensions, b[at].dimensions)) continue;
    return bad_data("{}{} {} is {}; it must agree with {}{} {}, which is {}", a.owner, a.noun, at,
                    with_quantization(a[at]), b.owner, b.noun, at, with_quantization(b[at]));
  }
  return {};
}

Status check_condition(const OperandType& type, std::string_view name) {
  if (type.code == OperandCode::kTensorBool8 && type.rank() == 1 && type.dimensions[0] == 1) return {};
  return bad_data("{} is {}; it must be bool [1]", name, to_string(type));
}

Result<const Model*> attached_model(const Model& model, const Operation& operation, std::size_t input) {
  const Model* attached = model.operands[operation.inputs[input]].model.get();
  if (attached == nullptr)
    return bad_data("input {} must be given its model before the operation is added", input);
  return attached;
}

Status check_branch(const Model& model, const Operation& operation, std::size_t input,
                    std::string_view owner) {
  NNEMU_TRY_VALUE(branch, attached_model(model, operation, input));
  NNEMU_TRY(check_compatible(passed_values(model, operation), inputs_of(*branch, owner)));
  return check_compatible(results_of(model, operation), outputs_of(*branch, owner));
}

Status check_if(const Model& model, const Operation& operation) {
  NNEMU_TRY(check_condition(model.operands[operation.inputs[0]].type, "input 0 (condition)"));
  NNEMU_TRY(check_branch(model, operation, 1, "the then model's "));
  return check_branch(model, operation, 2, "the else model's ");
}

Status check_while(const Model& model, const Operation& operation) {
  NNEMU_TRY_VALUE(condition, attached_model(model, operation, 0));
  NNEMU_TRY_VALUE(body, attached_model(model, operation, 1));
  const OperandList values = passed_values(model, operation);
  const OperandList results = results_of(model, operation);
  const OperandList body_inputs = inputs_of(*body, "the body's ");
  const OperandList body_outputs = outputs_of(*body, "the body's ");

  NNEMU_TRY(check_compatible(values, inputs_of(*condition, "the condition model's ")));
  if (condition->outputs.size() != 1) {
    return bad_data("the condition model has {} outputs; it must have 1", condition->outputs.size());
  }
  NNEMU_TRY(check_condition(condition->operands[condition->outputs[0]].type, "the condition model's output"));

  NNEMU_TRY(check_compatible(values, body_inputs));
  // The body's outputs replace the leading values on each iteration, and the first of those become the loop's
  // results. The remaining values never change.
  if (body_outputs.size() < results.size() || body_outputs.size() > values.size()) {
    return bad_data("the body has {} outputs; it must have at least the {} results and at most the {} values",
                    body_outputs.size(), results.size(), values.size());
  }
  NNEMU_TRY(check_compatible(body_outputs, body_inputs.first(body_outputs.size())));
  return check_compatible(results, body_outputs.first(results.size()));
}

bool has_unknown_size(const Model& model, std::span<const OperandIndex> indices) {
  return std::ranges::any_of(
      indices, [&](OperandIndex index) { return !model.operands[index].type.has_known_size(); });
}

}  // namespace

Status check_control_flow(const Model& model, const Operation& operation) {
  return operation.code == OperationCode::kIf ? check_if(model, operation) : check_while(model, operation);
}

bool loops_over_unknown_size(const Model& model, const Operation& operation) {
  const Model& condition = *model.operands[operation.inputs[0]].model;
  const Model& body = *model.operands[operation.inputs[1]].model;
  return has_unknown_size(model, operation.inputs) || has_unknown_size(model, operation.outputs) ||
         has_unknown_size(condition, condition.inputs) || has_unknown_size(body, body.inputs) ||
         has_unknown_size(body, body.outputs);
}

}  // namespace nnemu
