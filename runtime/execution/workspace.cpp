#include "runtime/execution/workspace.h"

#include <cstring>

#include "runtime/device/connection.h"

namespace nnemu {
namespace {

std::size_t padded(std::size_t bytes) { return round_up(bytes, kPreferredAlignment); }

std::vector<Temporary> room_for_outputs(const Model& model) {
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

// Keeps the room that the dimensions took, so that the next execution need not allocate it.
void clear_value(Value& value) {
  Dimensions room = std::move(value.dimensions);
  room.clear();
  value = {.dimensions = std::move(room)};
}

}  // namespace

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
      for (std::vector<Temporary>& results : frame(inner).results) results = room_for_outputs(*inner.source);
    }
  }
}

void Workspace::reset_dynamic_temporaries(const Block& block) {
  for (const BoundaryIndex index : block.boundaries.indices()) {
    const Operand& operand = block.operand(index);
    if (!is_dynamic_temporary(operand)) continue;
    Temporary& value = frame(block).temporary(index);
    value.dimensions = operand.type.dimensions;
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

void Workspace::forget_execution() {
  for (Value& input : inputs) clear_value(input);
  for (Value& output : outputs) clear_value(output);
  for (StepCall& call : calls_) call.arguments_hold = false;
}

}  // namespace nnemu
