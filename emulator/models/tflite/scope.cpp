#include "emulator/models/tflite/scope.h"

#include <algorithm>

#include "emulator/models/tflite/lowerings/lowering.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu::tflite {

Scope::Scope(Source& source, Emitter& graph, States& states)
    : source_(source), graph_(graph), states_(&states), subgraph_(source.file.subgraph(0)) {}

Scope::Scope(const Scope& caller, std::int32_t subgraph, Emitter& graph, States* states)
    : source_(caller.source_),
      graph_(graph),
      states_(states),
      caller_(&caller),
      index_(subgraph),
      subgraph_(file().subgraph(subgraph)) {
  std::size_t depth = 0;
  for (const Scope* outer = caller_; outer != nullptr; outer = outer->caller_) {
    if (outer->index_ == subgraph) malformed("subgraph {} calls itself", subgraph);
    if (++depth > kMaxNesting) too_large("control flow is nested deeper than the limit of {}", kMaxNesting);
  }
}

Values Scope::lower(const Values& inputs) {
  const std::span<const std::int32_t> parameters = span_of(subgraph_.inputs());
  if (parameters.size() != inputs.size()) {
    malformed("subgraph {} takes {} inputs, but is given {}", index_, parameters.size(), inputs.size());
  }
  graph_.budget().use_operands(1 + inputs.size() + size_of(subgraph_.outputs()));
  for (std::size_t at = 0; at < inputs.size(); ++at) bind(parameters[at], inputs[at]);
  for (std::size_t at = 0; at < size_of(subgraph_.operators()); ++at) {
    lower_operator(*subgraph_.operators()->Get(at), at);
  }
  Values outputs;
  for (const std::int32_t index : span_of(subgraph_.outputs())) outputs.push_back(value_of(index));
  return outputs;
}

Values Scope::lower_inline(std::int32_t subgraph, const Values& inputs) const {
  return Scope(*this, subgraph, graph_, states_).lower(inputs);
}

Values Scope::lower_referenced(std::int32_t subgraph, Emitter& graph, const Values& inputs) const {
  return Scope(*this, subgraph, graph, nullptr).lower(inputs);
}

States& Scope::states() const {
  if (states_ == nullptr) no_lowering("NNAPI cannot keep state inside IF or WHILE");
  return *states_;
}

bool Scope::is_state(std::int32_t index) const {
  return tensor(index).is_variable() && !values_.contains(index);
}

std::int32_t Scope::state_number(std::int32_t index) const {
  return states().number_of(fmt::format("tensor {} {}", index_, index), text_of(tensor(index).name()));
}

Value Scope::value_of(std::int32_t index) {
  if (const auto found = values_.find(index); found != values_.end()) return found->second;
  const fb::Tensor& wanted = tensor(index);
  if (const auto found = source_.constants.find(&wanted); found != source_.constants.end())
    return found->second;
  try {
    if (is_state(index)) return states().read(state_number(index), declared_type_of(wanted));
    const std::optional<Value> constant = constant_in(file(), wanted, graph_.budget());
    if (!constant) malformed("it is read before anything has written it");
    return source_.constants[&wanted] = *constant;
  } catch (const Malformed& error) {
    malformed("tensor {} '{}': {}", index, text_of(wanted.name()), error.what());
  }
}

void Scope::bind(std::int32_t index, const Value& value) {
  std::string name = text_of(tensor(index).name());
  graph_.budget().allocate(name.size());
  values_[index] = graph_.settle(value, std::move(name));
}

void Scope::lower_operator(const fb::Operator& op, std::size_t number) {
  graph_.budget().use_operands(1 + size_of(op.inputs()) + size_of(op.outputs()));
  const std::string kind = file().name_of(op);
  std::string name = size_of(op.outputs()) > 0 ? text_of(tensor(op.outputs()->Get(0)).name()) : "";
  // Converters join the names of all that they fused, and the first is the one that gives the result.
  name.resize(std::min(name.size(), name.find(';')));
  if (name.empty()) name = fmt::format("#{}", number);
  const auto described = [&](const char* reason) {
    const std::string place = index_ == 0 ? "" : fmt::format(" of subgraph {}", index_);
    return fmt::format("operator {}{} ({} '{}'): {}", number, place, kind, name, reason);
  };

  const std::size_t earlier_foreign = graph_.foreign_count();
  std::string reason;
  try {
    graph_.begin_operator(kind, name);
    apply_lowering(*this, op);
    return;
  } catch (const NoLowering& refusal) {
    if (states_ == nullptr) no_lowering("{}", described(refusal.what()));
    reason = refusal.what();
  } catch (const Malformed& error) {
    // After a foreign operator, shapes are only what the file stores, and those can be stale.
    if (earlier_foreign == 0) malformed("{}", described(error.what()));
    reason = error.what();
  }
  graph_.keep_foreign(earlier_foreign);
  graph_.begin_operator(kind, name);
  keep_as_foreign(op, described(reason.c_str()));
}

void Scope::keep_as_foreign(const fb::Operator& op, std::string description) {
  Values inputs;
  for (const std::int32_t index : span_of(op.inputs())) {
    if (index != -1) inputs.push_back(value_of(index));
  }
  const std::span<const std::int32_t> outputs = span_of(op.outputs());
  std::vector<OperandType> types;
  for (const std::int32_t index : outputs) types.push_back(foreign_result_type(op, tensor(index)));
  const Values results = graph_.emit_foreign(inputs, types, std::move(description));
  for (std::size_t at = 0; at < outputs.size(); ++at) bind(outputs[at], results[at]);
}

// A result that is stored with the shape of input 0 follows that input, should the user have resized it.
OperandType Scope::foreign_result_type(const fb::Operator& op, const fb::Tensor& result) {
  OperandType type = declared_type_of(result);
  const std::int32_t first = size_of(op.inputs()) > 0 ? op.inputs()->Get(0) : -1;
  if (values_.contains(first) &&
      std::ranges::equal(span_of(tensor(first).shape()), span_of(result.shape()))) {
    type.dimensions = values_[first].shape();
  }
  return type;
}

}  // namespace nnemu::tflite
