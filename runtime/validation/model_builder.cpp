#include "runtime/validation/model_builder.h"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>

#include "runtime/model/ordering.h"
#include "runtime/validation/model_rules.h"
#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

constexpr std::size_t kLongestValueCopiedAtOnce = 128;

// Makes space for one more element. Building a large model mostly costs page faults, so the list grows by a
// large factor, which costs nothing until the capacity is used, and it asks for huge pages.
template <class T>
void grow_if_full(std::vector<T>& list) {
  constexpr std::size_t kGrowth = 4;
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
  if (list.size() < list.capacity()) return;
  std::vector<T> larger;
  larger.reserve(std::max(kGrowth, kGrowth * list.size()));
  void* start = larger.data();
  std::size_t bytes = larger.capacity() * sizeof(T);
  if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) != nullptr) {
    // This is only a hint, so a failure does not matter.
    madvise(start, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
  }
  std::ranges::move(list, std::back_inserter(larger));
  list = std::move(larger);
}

// Changes an operand's lifetime, and clears any earlier value.
void reset_lifetime(Operand& operand, Lifetime lifetime) {
  operand.lifetime = lifetime;
  operand.in_memory = false;
  operand.in_hardware_buffer = false;
  operand.value.reset();
  operand.model.reset();
}

Status with_operand_name(const Model& model, OperandIndex index, const Status& status) {
  return status.ok() ? status : status.within(describe(model, index));
}

// An OEM scalar may have any length above 0. Any other value must have the exact size of its type.
Status check_direct_value(const OperandType& type, std::size_t length) {
  return type.code == OperandCode::kOemScalar && length > 0 ? Status() : check_value_length(type, length);
}

}  // namespace

Status ModelBuilder::check_changeable() const {
  if (finished_) return bad_state("the model is already finished");
  if (invalid_) return bad_state("the model is invalid: finishing it has failed");
  return {};
}

Result<Operand*> ModelBuilder::changeable_operand(OperandIndex index) {
  NNEMU_TRY(check_changeable());
  if (draft_.operands.has(index)) return &draft_.operands[index];
  return bad_data("there is no operand {}; the model has {}", position(index), draft_.operands.size());
}

Result<OperandIndex> ModelBuilder::add_operand(OperandType type, std::string name) {
  NNEMU_TRY(check_changeable());
  if (is_internal(type.code) && !allows_internal_codes_)
    return bad_data("{} is not an operand type", static_cast<std::int32_t>(type.code));
  grow_if_full(draft_.operands);
  const OperandIndex index = draft_.operands.add({.type = std::move(type), .name = std::move(name)});
  Status status =
      with_operand_name(draft_, index, validate_operand_type(draft_.operands[index].type, extensions_));
  if (status.ok()) return index;
  draft_.operands.pop_back();
  return status;
}

Status ModelBuilder::set_channel_scales(OperandIndex index, ChannelScales channels) {
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  NNEMU_TRY(with_operand_name(draft_, index, check_channel_scales(operand->type, channels)));
  operand->type.channels = std::make_shared<const ChannelScales>(std::move(channels));
  return {};
}

Status ModelBuilder::set_extension_data(OperandIndex index, std::span<const std::byte> data) {
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  if (!operand->type.extension) {
    return bad_data("{} is {}; only an extension type takes extension data", describe(draft_, index),
                    name_of(operand->type.code));
  }
  ExtensionOperand extension = *operand->type.extension;
  extension.data.assign(data.begin(), data.end());
  operand->type.extension = std::make_shared<const ExtensionOperand>(std::move(extension));
  return {};
}

Status ModelBuilder::set_value(OperandIndex index, const void* data, std::size_t length) {
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  if (data == nullptr) {
    if (length != 0)
      return bad_data("{} is given {} bytes at a null pointer", describe(draft_, index), length);
    reset_lifetime(*operand, Lifetime::kOmitted);
    return {};
  }
  NNEMU_TRY(with_operand_name(draft_, index, check_direct_value(operand->type, length)));
  reset_lifetime(*operand, Lifetime::kConstant);
  const std::span bytes(static_cast<const std::byte*>(data), length);
  if (length <= kLongestValueCopiedAtOnce) {
    operand->value = Constant::copy_of(bytes);
  } else {
    operand->value = Constant::view_of(bytes, nullptr);
    borrowed_.emplace_back(index, operand->value);
  }
  return {};
}

Status ModelBuilder::set_value(OperandIndex index, std::shared_ptr<const Constant> value) {
  if (!value) return set_value(index, nullptr, 0);
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  NNEMU_TRY(with_operand_name(draft_, index, check_direct_value(operand->type, value->bytes().size())));
  reset_lifetime(*operand, Lifetime::kConstant);
  operand->value = std::move(value);
  return {};
}

Status ModelBuilder::set_value_from_memory(OperandIndex index, std::shared_ptr<const Constant> value,
                                           std::size_t length, bool hardware_buffer) {
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  NNEMU_TRY(with_operand_name(draft_, index, check_value_length(operand->type, length)));
  NNEMU_ASSERT(!value || value->bytes().size() == length);
  reset_lifetime(*operand, Lifetime::kConstant);
  operand->in_memory = true;
  operand->in_hardware_buffer = hardware_buffer;
  operand->value = std::move(value);
  return {};
}

Status ModelBuilder::set_value_from_model(OperandIndex index, SharedModel model) {
  if (!model) return bad_state("a model must be finished and valid before another can refer to it");
  NNEMU_TRY_VALUE(operand, changeable_operand(index));
  reset_lifetime(*operand, Lifetime::kModel);
  operand->model = std::move(model);
  return {};
}

Status ModelBuilder::add_operation(OperationCode code, std::vector<OperandIndex> inputs,
                                   std::vector<OperandIndex> outputs, std::string name,
                                   std::optional<std::uint32_t> number,
                                   std::shared_ptr<const Callback> callback) {
  NNEMU_TRY(check_changeable());
  if (is_internal(code) && !allows_internal_codes_)
    return bad_data("{} is not an operation code", static_cast<std::int32_t>(code));
  Operation operation{.code = code,
                      .inputs = std::move(inputs),
                      .outputs = std::move(outputs),
                      .number = number.value_or(draft_.operations.size()),
                      .name = std::move(name),
                      .callback = std::move(callback)};
  NNEMU_TRY(operation_rules_.check(draft_, operation));
  grow_if_full(draft_.operations);
  draft_.operations.push_back(std::move(operation));
  return {};
}

Status ModelBuilder::identify_inputs_and_outputs(std::span<const OperandIndex> inputs,
                                                 std::span<const OperandIndex> outputs) {
  NNEMU_TRY(check_changeable());
  if (inputs.empty() || outputs.empty()) return bad_data("a model needs at least one input and one output");
  for (const std::span<const OperandIndex> list : {inputs, outputs}) {
    for (const OperandIndex index : list) NNEMU_TRY(changeable_operand(index));
  }
  NNEMU_TRY(identify(inputs, Lifetime::kInput, draft_.inputs));
  return identify(outputs, Lifetime::kOutput, draft_.outputs);
}

// As on Android, a failure part-way through is not undone.
Status ModelBuilder::identify(std::span<const OperandIndex> indices, Lifetime lifetime,
                              std::vector<OperandIndex>& list) {
  list.clear();
  for (const OperandIndex index : indices) {
    Operand& operand = draft_.operands[index];
    if (operand.lifetime != Lifetime::kTemporary) {
      return bad_data("{} cannot be a model {}: it is already {}", describe(draft_, index),
                      lifetime == Lifetime::kInput ? "input" : "output", describe(operand.lifetime));
    }
    operand.lifetime = lifetime;
    list.push_back(index);
  }
  return {};
}

Status ModelBuilder::relax_float32(bool relaxed) {
  NNEMU_TRY(check_changeable());
  draft_.relaxed = relaxed;
  return {};
}

Result<SharedModel> ModelBuilder::finish() {
  NNEMU_TRY(check_changeable());
  invalid_ = true;  // It stays set if finishing fails, even by running out of memory.
  copy_borrowed_values();
  NNEMU_TRY(complete_draft());
  finished_ = std::make_shared<const Model>(std::move(draft_));
  invalid_ = false;
  return finished_;
}

void ModelBuilder::copy_borrowed_values() {
  for (const auto& [index, borrowed] : std::exchange(borrowed_, {})) {
    std::shared_ptr<const Constant>& value = draft_.operands[index].value;
    // The operand may have been given another value since this one was borrowed.
    if (value == borrowed) value = Constant::copy_of(borrowed->bytes());
  }
}

Status ModelBuilder::complete_draft() {
  if (draft_.operations.empty()) return bad_data("a model needs at least one operation");
  NNEMU_TRY(check_operands(draft_));
  if (!std::ranges::is_sorted(draft_.operations, {}, &Operation::number))
    std::ranges::sort(draft_.operations, {}, &Operation::number);
  NNEMU_TRY(sort_operations(draft_));
  for (Operation& operation : draft_.operations) NNEMU_TRY(operation_rules_.finish(draft_, operation));
  drop_unused_operands(draft_);
  NNEMU_TRY_VALUE(extensions, list_extensions(draft_, extensions_));
  draft_.extensions = std::move(extensions);
  return {};
}

}  // namespace nnemu
