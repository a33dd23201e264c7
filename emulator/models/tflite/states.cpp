#include "emulator/models/tflite/states.h"

#include "emulator/models/tflite/blocks/conversion.h"
#include "emulator/models/tflite/refusal.h"

namespace nnemu::tflite {

std::int32_t States::number_of(const std::string& key, const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<std::int32_t>(states_.size()));
  if (is_new) states_.push_back({name});
  return entry->second;
}

Value States::read(std::int32_t number, const OperandType& type) {
  State& state = state_at(number);
  if (!state.latest) {
    state.first = state.first ? relabel(graph_, *state.first, type) : graph_.filled(type, type.zero_point);
    graph_.budget().allocate(state.first->constant->bytes().size());
    state.latest = state.input = graph_.input(state.first->type, state.name);
    fed_back_.push_back(number);
  }
  return relabel(graph_, *state.latest, type);
}

void States::write(std::int32_t number, const Value& value) {
  State& state = state_at(number);
  if (state.input && (state.input->elements() != value.elements() || state.input->code() != value.code())) {
    no_lowering("a state changes from {} to {}", to_string(state.input->type), to_string(value.type));
  }
  state.latest = value;
}

void States::keep_as_first_values() {
  graph_.budget().use_operands(states_.size());
  for (State& state : states_) {
    if (state.input || !state.latest) continue;
    if (!state.latest->constant) no_lowering("the first value of '{}' is not a constant", state.name);
    state.first = std::exchange(state.latest, std::nullopt);
  }
}

std::vector<cpu::Tensor> States::first_values() const {
  std::vector<cpu::Tensor> tensors;
  for (const std::int32_t number : fed_back_) {
    const Value& first = *states_[number].first;
    const std::span<const std::byte> bytes = first.constant->bytes();
    tensors.push_back(
        {first.type.with_dimensions(carried_shape(first.shape())), {bytes.begin(), bytes.end()}});
  }
  return tensors;
}

Values States::last_values() {
  Values values;
  for (const std::int32_t number : fed_back_) {
    const State& state = states_[number];
    graph_.begin_operator("", state.name);
    values.push_back(relabel(graph_, *state.latest, state.input->type).as(state.input->shape()));
  }
  return values;
}

States::State& States::state_at(std::int32_t number) {
  if (number < 0 || static_cast<std::size_t>(number) >= states_.size())
    malformed("a handle names no variable");
  return states_[number];
}

}  // namespace nnemu::tflite
