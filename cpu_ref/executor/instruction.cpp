#include "cpu_ref/executor/instruction.h"

#include "cpu_ref/executor/frame.h"
#include "runtime/operations/analysis.h"

namespace nnemu::cpu {

Instruction::Instruction(const Site& site)
    : context_(site.context), model_(site.model), index_(site.index), code_(operation().code) {
  sources_.reserve(operation().inputs.size());
  for (const OperandIndex input : operation().inputs) {
    sources_.push_back(&site.values[input]);
    inputs_.push_back(site.values[input].view);
  }
  for (const OperandIndex output : operation().outputs) {
    outputs_.push_back({&site.values[output], output});
    output_types_.push_back(model_.operands[output].type);
  }
  output_data_.resize(outputs_.size());
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    outputs_[i].value->view.type = &output_types_[i];
    outputs_[i].value->bytes = output_types_[i].bytes();
  }
}

Status Instruction::run() {
  std::uint64_t revisions = 0;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    inputs_[i] = sources_[i]->view;
    revisions += sources_[i]->revision;
  }
  if (const Status status = catch_out_of_memory([&] { return execute(revisions != revisions_seen_); });
      !status.ok()) {
    revisions_seen_ = kNeverRan;
    return explained(status).within(describe(model_, index_));
  }
  revisions_seen_ = revisions;
  return context_.observer ? context_.observer->operation_ran(model_, index_, view(), output_data_)
                           : Status();
}

// Adds a note if an input's actual quantisation differs from its declaration. Without it, an error about that
// quantisation would seem to contradict the model.
Status Instruction::explained(const Status& status) const {
  if (status.code() != ResultCode::kOpFailed) return status;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Operand& declared = model_.operands[operation().inputs[i]];
    const OperandType* actual = inputs_[i].type;
    if (declared.lifetime != Lifetime::kTemporary || actual == nullptr ||
        actual->same_elements(declared.type))
      continue;
    return op_failed(
        "{}; input {} is declared with scale {} and zero point {}, but the operation that writes it imposes "
        "{} and {}",
        status.message(), i, declared.type.scale, declared.type.zero_point, actual->scale,
        actual->zero_point);
  }
  return status;
}

Status Instruction::set_output_type(std::size_t output, const OperandType& type) {
  const auto [value, index] = outputs_[output];
  const OperandType& declared = model_.operands[index].type;
  NNEMU_TRY(check_shape(model_, index, type.dimensions, declared.dimensions));
  // As on Android, a temporary silently takes the quantisation that its operation imposes.
  if (value->destination && !type.same_elements(declared)) {
    return op_failed("{} has scale {} and zero point {}, but {} and {} were declared",
                     describe(model_, index), type.scale, type.zero_point, declared.scale,
                     declared.zero_point);
  }
  OperandType& current = output_types_[output];
  if (type.dimensions == current.dimensions && type.same_elements(current)) return {};
  current = type;
  value->bytes = type.bytes();
  ++value->revision;
  return {};
}

Status Instruction::check_outputs_fit() {
  bool admitted = true;
  for (const Output& output : outputs_) {
    const Value& value = *output.value;
    Destination* destination = value.destination;
    if (!destination) continue;
    destination->reached = true;
    admitted =
        admitted && !destination->omitted && value.bytes <= destination->length &&
        (!destination->dimensions || ops::is_as_declared(value.view.dimensions(), *destination->dimensions));
  }
  return admitted ? Status() : output_error();
}

// A buffer that is too small is reported last, because the caller will retry with a larger one.
Status Instruction::output_error() const {
  Status too_small;
  for (const auto& [value, index] : outputs_) {
    const Destination* destination = value->destination;
    if (!destination) continue;
    if (destination->omitted) {
      const ops::Definition* definition = ops::find_definition(code_);
      return failure(definition ? definition->unusable_operand : ResultCode::kOpFailed,
                     "{} is an output that may not be omitted", describe(model_, index));
    }
    if (destination->dimensions)
      NNEMU_TRY(check_shape(model_, index, value->view.dimensions(), *destination->dimensions));
    if (too_small.ok() && value->bytes > destination->length) {
      too_small = failure(ResultCode::kOutputInsufficientSize, "{} needs {} bytes, but its buffer has {}",
                          describe(model_, index), value->bytes, destination->length);
    }
  }
  return too_small;
}

void Instruction::place_outputs() {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Value& value = *outputs_[i].value;
    const bool direct = value.destination && value.destination->data;
    publish(i, direct ? value.destination->data : value.buffer->reserve(value.bytes));
  }
}

void Instruction::publish(std::size_t output, const std::byte* data) {
  outputs_[output].value->view.data = data;
  // The instruction writes through this only if it owns the memory.
  output_data_[output] = const_cast<std::byte*>(data);
}

}  // namespace nnemu::cpu
