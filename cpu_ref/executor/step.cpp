#include "cpu_ref/executor/step.h"

#include "cpu_ref/executor/frame.h"
#include "runtime/operations/definition.h"

namespace nnemu::cpu {

Step::Step(const Site& site)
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

Status Step::run() {
  std::uint64_t revisions = 0;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    inputs_[i] = sources_[i]->view;
    revisions += sources_[i]->revision;
  }
  if (const Status status = within_memory([&] { return execute(revisions != revisions_seen_); });
      !status.ok()) {
    revisions_seen_ = kNeverRan;
    return status.within(describe(model_, index_));
  }
  revisions_seen_ = revisions;
  return context_.observer ? context_.observer->operation_ran(model_, index_, view(), output_data_)
                           : Status();
}

Status Step::set_output_type(std::size_t output, const OperandType& type) {
  const auto [value, index] = outputs_[output];
  const OperandType& declared = model_.operands[index].type;
  if (const Status status = check_shape(type.dimensions, declared.dimensions); !status.ok())
    return status.within(describe(model_, index));
  // A temporary is relabelled without complaint, as Android does.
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

Status Step::admit_outputs() {
  const Output* too_large = nullptr;
  for (const Output& output : outputs_) {
    Destination* destination = output.value->destination;
    if (!destination) continue;
    if (destination->omitted) {
      return failure(ops::find_definition(code_)->unusable_operand, "{} is an output that may not be omitted",
                     describe(model_, output.index));
    }
    if (destination->dimensions) {
      if (const Status status = check_shape(output.value->view.dimensions(), *destination->dimensions);
          !status.ok())
        return status.within(describe(model_, output.index));
    }
    destination->reached = true;
    if (output.value->bytes > destination->length && !too_large) too_large = &output;
  }
  if (!too_large) return {};
  return failure(ResultCode::kOutputInsufficientSize, "{} needs {} bytes, but its buffer has {}",
                 describe(model_, too_large->index), too_large->value->bytes,
                 too_large->value->destination->length);
}

void Step::place_outputs() {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Value& value = *outputs_[i].value;
    const bool direct = value.destination && value.destination->data;
    publish(i, direct ? value.destination->data : value.buffer->reserve(value.bytes));
  }
}

void Step::publish(std::size_t output, const std::byte* data) {
  outputs_[output].value->view.data = data;
  output_data_[output] = const_cast<std::byte*>(data);  // Written only if it is the step's own.
}

}  // namespace nnemu::cpu
