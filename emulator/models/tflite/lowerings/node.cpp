#include "emulator/models/tflite/lowerings/node.h"

#include "emulator/models/tflite/blocks/conversion.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu::tflite {
namespace {

[[noreturn]] void refuse_type(const fb::Tensor& tensor) {
  no_lowering("NNAPI has no type for tensor '{}', with its {} values", text_of(tensor.name()),
              fb::EnumNameElement(tensor.element()));
}

}  // namespace

Value Node::input(std::size_t at) const {
  Value value = scope_.value_of(input_index(at));
  if (value.code() == kOpaque) refuse_type(input_tensor(at));
  return value;
}

Values Node::inputs(std::size_t first) const {
  Values values{input(first)};
  for (std::size_t at = first + 1; at < input_count(); ++at) values.push_back(input(at));
  return values;
}

std::optional<Value> Node::optional_input(std::size_t at) const {
  if (at >= input_count() || op_.inputs()->Get(at) == -1) return std::nullopt;
  Value value = input(at);
  return value.elements() == 0 ? std::nullopt : std::optional(std::move(value));
}

Value Node::state(std::size_t at, const OperandType& type) const {
  const std::int32_t index = input_index(at);
  const Value value =
      scope_.is_state(index) ? scope_.states().read(scope_.state_number(index), type) : input(at);
  return convert(scope_.graph(), value, type).as(type.dimensions);
}

void Node::set_state(std::size_t at, const Value& value) const {
  const std::int32_t index = input_index(at);
  if (scope_.is_state(index)) scope_.states().write(scope_.state_number(index), value);
}

OperandType Node::output_type(std::size_t at) const {
  OperandType type = element_type_of(output_tensor(at));
  if (type.code == kOpaque) refuse_type(output_tensor(at));
  return type;
}

void Node::set(const Value& result, std::size_t at) const {
  set_unchecked(convert(scope_.graph(), result, output_type(at)), at);
}

void Node::set_copied(const Value& result, std::size_t at) const {
  set_unchecked(relabel(scope_.graph(), result, output_type(at)), at);
}

void Node::set_all_copied(const Values& results) const {
  if (results.size() != output_count())
    malformed("it lists {} outputs, but makes {}", output_count(), results.size());
  for (std::size_t at = 0; at < results.size(); ++at) set_copied(results[at], at);
}

std::int32_t Node::input_index(std::size_t at) const {
  if (at >= input_count() || op_.inputs()->Get(at) == -1) malformed("input {} is missing", at);
  return op_.inputs()->Get(at);
}

std::int32_t Node::output_index(std::size_t at) const {
  if (at >= output_count()) malformed("output {} is missing", at);
  return op_.outputs()->Get(at);
}

}  // namespace nnemu::tflite
