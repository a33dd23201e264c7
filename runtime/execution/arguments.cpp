// How an Execution takes its inputs and outputs.

#include "runtime/execution/execution.h"
#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

// Only the shape is compared: Android does not look at the type code, scale or zero point.
Status check_repeats_known_shape(const OperandType& given, const OperandType& declared) {
  if (declared.dimensions.empty()) return {};
  if (given.rank() == declared.rank() &&
      merge_dimensions(given.dimensions, declared.dimensions) == given.dimensions)
    return {};
  return bad_data("its shape {} does not repeat the model's, {}", to_string(given.dimensions),
                  to_string(declared.dimensions));
}

std::string describe_argument(Direction direction, std::size_t index) {
  return fmt::format("{} {}", name_of(direction), index);
}

}  // namespace

Status Execution::check_argument(Direction direction, std::size_t index, const OperandType* type,
                                 bool omitted) const {
  NNEMU_TRY(check_preparing());
  const Model& model = *compilation_->model();
  NNEMU_TRY(check_argument_index(model, direction, index));
  const OperandType& declared = model.operands[arguments_of(model, direction)[index]].type;
  Status status;
  if (type != nullptr) {
    OperandType admitted = *type;
    status = validate_operand_type(admitted, &compilation_->runtime().extensions());
    if (status.ok()) status = check_repeats_known_shape(*type, declared);
  }
  if (status.ok() && direction == Direction::kInput && !omitted && !declared.has_known_size()) {
    if (type == nullptr || !declared.with_dimensions(type->dimensions).has_known_size()) {
      status = bad_data("the model leaves its shape open, so the whole shape must be given");
    }
  }
  if (status.ok()) return {};
  return status.within(describe_argument(direction, index));
}

Status Execution::set_argument(Direction direction, std::size_t index, const OperandType* type,
                               const void* buffer, std::size_t length) {
  const bool omitted = buffer == nullptr;
  NNEMU_TRY(check_argument(direction, index, type, omitted));
  if (length > kMaxOperandBytes)
    return bad_data("{}: its length does not fit in 32 bits", describe_argument(direction, index));
  auto* data = static_cast<std::byte*>(const_cast<void*>(buffer));
  return place_argument(direction, index, type, data, length, nullptr);
}

Status Execution::set_argument(Direction direction, std::size_t index, const OperandType* type,
                               std::shared_ptr<Memory> memory, std::size_t offset, std::size_t length) {
  NNEMU_TRY(check_argument(direction, index, type, false));
  if (const Status usable = memory->check_use({compilation_, direction, index}, type, offset, length);
      !usable.ok()) {
    return usable.within(describe_argument(direction, index));
  }
  std::byte* data = memory->data(direction);
  if (memory->description()) length = memory->description()->type.bytes();
  return place_argument(direction, index, type, data != nullptr ? data + offset : nullptr, length, memory);
}

Status Execution::place_argument(Direction direction, std::size_t index, const OperandType* type,
                                 std::byte* data, std::size_t length, const std::shared_ptr<Memory>& memory) {
  Value& place = workspace_->arguments(direction)[index];
  if (place.is_set) return bad_state("{} has been set before", describe_argument(direction, index));
  any_argument_tried_ = true;

  const Model& model = *compilation_->model();
  const OperandType& declared = model.operands[arguments_of(model, direction)[index]].type;
  const bool given_shape = type != nullptr && declared.is_tensor() && !declared.has_known_size();
  const std::size_t size =
      given_shape ? declared.with_dimensions(type->dimensions).bytes() : declared.bytes();
  const bool from_descriptor = memory && memory->description();
  const bool omitted = !memory && data == nullptr;
  if (omitted != (length == 0) && !from_descriptor) {
    return bad_data("{}: a buffer needs a length, and an omitted one has none",
                    describe_argument(direction, index));
  }
  const bool has_size = size != 0 && !omitted;
  if (from_descriptor && length == 0) length = size;
  if (has_size && (padding_enabled_ ? length < size : length != size)) {
    return bad_data("{}: its length is {} bytes, but its data takes {}", describe_argument(direction, index),
                    length, size);
  }

  place.data = data;
  place.length = has_size ? size : length;
  place.padding = length - place.length;
  place.dimensions = given_shape ? type->dimensions : declared.dimensions;
  place.memory = memory;
  place.is_set = true;
  place.omitted = omitted;
  place.is_pointer = !memory && !omitted;
  if (direction == Direction::kOutput) workspace_->outputs_as_set[index] = place.dimensions;
  ++arguments_set_;
  uses_descriptor_memory_ |= from_descriptor;
  return {};
}

Status Execution::check_arguments_are_set() const {
  for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
    const std::vector<Value>& values = workspace_->arguments(direction);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!values[index].is_set) return bad_data("{} has not been set", describe_argument(direction, index));
    }
  }
  return {};
}

Status Execution::check_input_memories() const {
  for (std::size_t index = 0; index < workspace_->inputs.size(); ++index) {
    const Value& input = workspace_->inputs[index];
    if (!input.memory || !input.memory->description()) continue;
    const std::optional<Dimensions>& contents = input.memory->description()->contents;
    if (!contents) return op_failed("the memory of input {} is uninitialised", index);
    if (*contents != input.dimensions) {
      return op_failed("the memory of input {} holds the shape {}, not {}", index, to_string(*contents),
                       to_string(input.dimensions));
    }
  }
  return {};
}

Status Execution::check_outputs_have_known_size() const {
  const Model& model = *compilation_->model();
  for (std::size_t index = 0; index < model.outputs.size(); ++index) {
    const OperandType& declared = model.operands[model.outputs[index]].type;
    if (workspace_->outputs[index].omitted || declared.has_known_size()) continue;
    if (!declared.with_dimensions(workspace_->outputs_as_set[index]).has_known_size()) {
      return bad_data("output {} has an unknown size, which a fenced execution cannot report", index);
    }
  }
  return {};
}

Status Execution::record_output_memories(Status status) {
  for (const Value& output : workspace_->outputs) {
    if (!status.ok() || !output.memory || !output.memory->description()) continue;
    if (!merge_dimensions(output.dimensions, output.memory->description()->type.dimensions)) {
      status =
          op_failed("an output has the shape {}, which its memory cannot hold", to_string(output.dimensions));
    }
  }
  for (const Value& output : workspace_->outputs) {
    if (!output.memory || !output.memory->description()) continue;
    const Dimensions& created = output.memory->description()->type.dimensions;
    output.memory->set_contents(status.ok() ? merge_dimensions(output.dimensions, created) : std::nullopt);
  }
  return status;
}

}  // namespace nnemu
