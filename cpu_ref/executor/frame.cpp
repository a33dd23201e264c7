#include "cpu_ref/executor/frame.h"

namespace nnemu::cpu {
namespace {

constexpr int kMaxUnobservedIterations = 1'000'000;
// Without this limit, a chain of models that each call the next twice could run almost for ever, with no loop
// to time out.
constexpr int kMaxCallsPerIteration = 1'000'000;

const Constant& aligned_form(const Constant& constant, const OperandType& type) {
  if (is_aligned(constant.bytes().data(), type.element_bytes())) return constant;
  return **constant.derived<std::shared_ptr<const Constant>>(
      "aligned", [&] { return Constant::copy_of(constant.bytes()); });
}

std::unique_ptr<Instruction> make_instruction(const Instruction::Site& site) {
  const Method method = site.plan.methods[site.index];
  if (method == Method::kIf) return make_if_instruction(site);
  if (method == Method::kWhile) return make_while_instruction(site);
  return make_operation_instruction(site);
}

}  // namespace

Frame::Frame(Context& context, const Model& model, std::span<Destination> destinations)
    : model_(model), values_(model.operands.size()) {
  for (const OperandIndex index : model.operands.indices()) declare(index);
  input_types_.reserve(model.inputs.size());
  for (const OperandIndex input : model.inputs)
    values_[input].view.type = &input_types_.emplace_back(model.operands[input].type);
  for (std::size_t i = 0; i < destinations.size(); ++i)
    values_[model.outputs[i]].destination = &destinations[i];

  const ExecutionPlan plan = make_execution_plan(model, context.numerics());
  buffers_.reserve(plan.buffer_bytes.size());
  for (const std::size_t bytes : plan.buffer_bytes) buffers_.emplace_back(bytes);
  instructions_.reserve(model.operations.size());
  for (const OperationIndex index : model.operations.indices()) {
    const Method method = plan.methods[index];
    instructions_.push_back(make_instruction({context, model, plan, index, values_, instructions_}));
    if (method == Method::kFold || method == Method::kAlias) continue;
    for (const OperandIndex output : model.operations[index].outputs)
      values_[output].buffer = &buffers_[plan.buffers[output]];
  }
}

void Frame::declare(OperandIndex index) {
  const Operand& operand = model_.operands[index];
  Value& value = values_[index];
  value.view.type = &operand.type;
  // A model input counts as omitted until set_input() gives it data.
  value.view.omitted = operand.lifetime == Lifetime::kOmitted || operand.lifetime == Lifetime::kInput;
  if (operand.lifetime != Lifetime::kConstant) return;
  if (!operand.value) {
    unusable_ =
        failure(ResultCode::kUnmappable, "{} is in memory that cannot be mapped", describe(model_, index));
    return;
  }
  value.view.constant = &aligned_form(*operand.value, operand.type);
  value.view.data = value.view.constant->bytes().data();
  value.bytes = operand.type.bytes();
}

Status Frame::set_input(std::size_t input, const OperandType& type, const Dimensions& dimensions,
                        const std::byte* data) {
  const OperandIndex index = model_.inputs[input];
  Value& value = values_[index];
  OperandType& current = input_types_[input];
  value.view.data = data;
  const bool omitted = data == nullptr;
  if (omitted == value.view.omitted && is_same_shape(dimensions, current.dimensions) &&
      type.same_elements(current))
    return {};

  OperandType exact = type.with_dimensions(dimensions);
  if (!omitted) {
    NNEMU_TRY(check_shape(model_, index, dimensions, model_.operands[index].type.dimensions));
    if (exact.is_tensor() == dimensions.empty() || exact.bytes() > kMaxOperandBytes)
      return bad_data("{} cannot have the shape {}", describe(model_, index), to_string(dimensions));
  }
  current = std::move(exact);
  value.view.omitted = omitted;
  value.bytes = omitted ? 0 : current.bytes();
  ++value.revision;
  return {};
}

Status Frame::run() {
  NNEMU_TRY(unusable_);
  for (const std::unique_ptr<Instruction>& instruction : instructions_) NNEMU_TRY(instruction->run());
  return {};
}

Result<const Frame*> Context::call(const Model& model, std::span<const OperandView> arguments) {
  if (++calls_in_iteration_ > kMaxCallsPerIteration)
    return failure(ResultCode::kMissedDeadlineTransient,
                   "the run has not ended after {} calls to referenced models", kMaxCallsPerIteration);
  Frame& frame = frames_.try_emplace(&model, *this, model).first->second;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const OperandView& argument = arguments[i];
    NNEMU_TRY(frame.set_input(i, *argument.type, argument.dimensions(), argument.data));
  }
  NNEMU_TRY(frame.run());
  return &frame;
}

Status Context::loop_continues() {
  calls_in_iteration_ = 0;
  if (observer) return observer->loop_continues();
  if (++unobserved_iterations_ <= kMaxUnobservedIterations) return {};
  return failure(ResultCode::kMissedDeadlineTransient, "the loop has not ended after {} iterations",
                 kMaxUnobservedIterations);
}

}  // namespace nnemu::cpu
