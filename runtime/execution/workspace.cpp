#include "runtime/execution/workspace.h"

#include <cstring>
#include "runtime/device/connection.h"
#include "runtime/memory/memory.h"

namespace nnemu {
namespace {

std::size_t padded(std::size_t bytes) { return round_up(bytes, kPreferredAlignment); }

std::vector<Temporary> allocate_outputs(const Model& model) {
  std::vector<Temporary> results(model.outputs.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    const OperandType& type = model.operands[model.outputs[index]].type;
    results[index].dimensions = type.dimensions;
    results[index].resize(type.bytes());
  }
  return results;
}

void note_preferred_padding(const Block& block, const Step& step, Frame& frame) {
  for (const auto* boundaries : {&step.inputs, &step.outputs}) {
    for (const BoundaryIndex index : *boundaries) {
      if (!is_dynamic_temporary(block.operand(index))) continue;
      std::uint32_t& padding = frame.temporary(index).preferred_padding;
      padding = std::max(padding, step.device->preferred_padding());
    }
  }
}

// Resets a value but keeps the capacity of its dimensions, so that the next execution need not allocate.
void clear_value(Value& value) {
  Dimensions reused = std::move(value.dimensions);
  reused.clear();
  value = {.dimensions = std::move(reused)};
}

// Shortens each input to the size of its contents. A model output of unknown size may fill only part of its
// buffer, and a later step must not read more than that.
void trim_to_contents(const Step& step, std::span<Argument> inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const OperandType& declared = step.model->operands[step.model->inputs[at]].type;
    Argument& input = inputs[at];
    if (input.data == nullptr || declared.has_known_size()) continue;
    const std::size_t bytes = declared.with_dimensions(*input.dimensions).bytes();
    if (bytes > 0) input.length = std::min(input.length, bytes);
  }
}

}  // namespace

bool is_driver_owned(const Value& value) { return value.memory && value.memory->buffer() != nullptr; }

void Temporary::resize(std::size_t bytes) {
  if (padded(bytes) > storage.size()) {
    storage = ByteBuffer(padded(bytes));
    hash = ContentHash::kUnknown;
  }
  data = storage.data();
  length = bytes;
  padding = padded(bytes) - bytes;
}

Workspace::Workspace(const Plan& plan)
    : inputs(plan.main.source->inputs.size()),
      outputs(plan.main.source->outputs.size()),
      outputs_as_set(outputs.size()),
      plan_(plan) {}

void Workspace::begin_computation() {
  if (calls_.empty()) {
    frames_ = std::vector<Frame>(plan_.block_count);
    allocate(plan_.main);
    auto outer = frame(plan_.main).values.begin();
    for (Value& input : inputs) *outer++ = &input;
    for (Value& output : outputs) *outer++ = &output;
    calls_.resize(plan_.step_count);
  }
  reset_outputs();
  if (plan_.has_dynamic_temporaries) reset_dynamic_temporaries(plan_.main);
}

void Workspace::allocate(const Block& block) {
  Frame& own = frame(block);
  // The block's inputs and outputs are its first boundaries, and the block's caller provides their values.
  const std::size_t outer = block.source->inputs.size() + block.source->outputs.size();
  own.values.resize(block.boundaries.size());
  own.temporaries.resize(block.boundaries.size() - outer);

  std::size_t total = 0;
  for (const BoundaryIndex index : block.boundaries.indices()) {
    const Operand& operand = block.operand(index);
    if (operand.lifetime == Lifetime::kTemporary || operand.value) total += padded(operand.type.bytes());
  }
  own.storage = ByteBuffer(total);

  std::byte* next = own.storage.data();
  for (const BoundaryIndex index : block.boundaries.indices()) {
    if (position(index) < outer) continue;
    const Operand& operand = block.operand(index);
    Temporary& value = own.temporary(index);
    own.values[index] = &value;
    value.dimensions = operand.type.dimensions;
    value.omitted = operand.lifetime != Lifetime::kTemporary && !operand.value;
    if (value.omitted) continue;
    value.data = next;
    value.length = operand.type.bytes();
    value.padding = padded(value.length) - value.length;
    if (operand.value) std::memcpy(next, operand.value->bytes().data(), value.length);
    next += padded(value.length);
  }

  for (const Stage& stage : block.stages) {
    const auto* interpreted = std::get_if<Interpreted>(&stage);
    if (interpreted == nullptr) {
      if (plan_.has_dynamic_temporaries) note_preferred_padding(block, std::get<Step>(stage), own);
      continue;
    }
    for (const Block& inner : interpreted->blocks) {
      allocate(inner);
      if (!interpreted->is_loop) continue;
      for (std::vector<Temporary>& results : frame(inner).results) results = allocate_outputs(*inner.source);
    }
  }
}

void Workspace::reset_dynamic_temporaries(const Block& block) {
  for (const BoundaryIndex index : block.boundaries.indices()) {
    const Operand& operand = block.operand(index);
    if (!is_dynamic_temporary(operand)) continue;
    Temporary& value = frame(block).temporary(index);
    value.dimensions = operand.type.dimensions;
    // A dynamic temporary starts with room for one element and its padding, and grows when a step reports
    // that it is too small.
    value.resize(round_up(operand.type.element_bytes(), value.preferred_padding));
    value.hash = ContentHash::kUnknown;
  }
  for (const Stage& stage : block.stages) {
    if (const auto* interpreted = std::get_if<Interpreted>(&stage)) {
      for (const Block& inner : interpreted->blocks) reset_dynamic_temporaries(inner);
    }
  }
}

void Workspace::reset_outputs() {
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    outputs[index].dimensions = outputs_as_set[index];
    outputs[index].sufficient = true;
  }
}

void Workspace::clear_arguments() {
  for (Value& input : inputs) clear_value(input);
  for (Value& output : outputs) clear_value(output);
  unbind_arguments();
}

void Workspace::unbind_arguments() {
  for (StepCall& call : calls_) call.arguments_valid = false;
}

void Workspace::bind_arguments(const Step& step, Frame& frame, bool track_hashes, StepCall& call) const {
  const std::size_t inputs = step.inputs.size();
  call.arguments.resize(inputs + step.outputs.size());
  const bool takes_padding = step.device->takes_padding();
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    Value& value = *frame.values[at < inputs ? step.inputs[at] : step.outputs[at - inputs]];
    call.arguments[at] = {value.data,
                          value.length,
                          takes_padding ? value.padding : 0,
                          value.omitted ? nullptr : &value.dimensions,
                          is_driver_owned(value) ? value.memory->buffer()->token() : BufferToken::kNone,
                          track_hashes ? &value.hash : nullptr};
    if (!track_hashes) value.hash = ContentHash::kUnknown;
  }
  const std::span<Argument> arguments = call.arguments;
  if (plan_.rereads_unknown_outputs) trim_to_contents(step, arguments.first(inputs));
  call.request.inputs = arguments.first(inputs);
  call.request.outputs = arguments.subspan(inputs);
  // Only control flow and unknown sizes can move or resize a value during the life of an execution.
  call.arguments_valid = !plan_.has_dynamic_temporaries && !plan_.rereads_unknown_outputs &&
                         &frame == &frames_[plan_.main.number];
}

}  // namespace nnemu
