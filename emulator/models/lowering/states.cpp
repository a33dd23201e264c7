#include "emulator/models/lowering/states.h"

#include <utility>

#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/conversion.h"

namespace nnemu::source {

std::int32_t States::number_of(const std::string& key, const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<std::int32_t>(states_.size()));
  if (is_new) states_.push_back({key, name});
  return entry->second;
}

Value States::read(std::int32_t number, const OperandType& type) {
  Entry& state = state_at(number);
  if (!state.latest) {
    if (type.elements() == 0) unsupported("the state '{}' is empty", state.name);
    state.first =
        state.first ? relabel(emitter_, *state.first, type) : emitter_.filled(type, type.zero_point);
    emitter_.budget().allocate(state.first->constant->bytes().size());
    state.latest = state.input = emitter_.input(state.first->type, state.name);
    fed_back_.push_back(number);
  }
  return relabel(emitter_, *state.latest, type);
}

void States::write(std::int32_t number, const Value& value) {
  Entry& state = state_at(number);
  if (value.has_run_time_shape) unsupported("the shape of a state is not known until run time");
  if (state.input && (state.input->elements() != value.elements() || state.input->code() != value.code())) {
    unsupported("a state changes from {} to {}", to_string(state.input->type), to_string(value.type));
  }
  state.latest = value;
}

void States::keep_as_first_values() {
  emitter_.budget().use_operands(states_.size());
  for (Entry& state : states_) {
    if (state.input || !state.latest) continue;
    if (!state.latest->constant) unsupported("the first value of '{}' is not a constant", state.name);
    state.first = std::exchange(state.latest, std::nullopt);
  }
}

void States::keep_those_only_written() {
  for (std::int32_t number = 0; std::cmp_less(number, states_.size()); ++number) {
    if (states_[number].input || !states_[number].latest) continue;
    const Value written = *std::exchange(states_[number].latest, std::nullopt);
    read(number, written.type);
    write(number, written);
  }
}

std::vector<State> States::first_values() const {
  std::vector<State> states;
  for (const std::int32_t number : fed_back_) {
    const Value& first = *states_[number].first;
    const std::span<const std::byte> bytes = first.constant->bytes();
    states.push_back(
        {states_[number].key,
         {first.type.with_dimensions(carried_shape(first.shape())), {bytes.begin(), bytes.end()}}});
  }
  return states;
}

Values States::last_values() {
  Values values;
  for (const std::int32_t number : fed_back_) {
    const Entry& state = states_[number];
    emitter_.name_operations("", state.name);
    values.push_back(relabel(emitter_, *state.latest, state.input->type).as(state.input->shape()));
  }
  return values;
}

States::Entry& States::state_at(std::int32_t number) {
  if (number < 0 || static_cast<std::size_t>(number) >= states_.size()) invalid("a handle names no variable");
  return states_[number];
}

}  // namespace nnemu::source
