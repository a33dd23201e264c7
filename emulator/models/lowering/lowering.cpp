#include "emulator/models/lowering/lowering.h"

#include "emulator/models/lowering/scope.h"

namespace nnemu::source {
namespace {

[[noreturn]] void reject_type(const Tensor& tensor) {
  unsupported("nnemu cannot compute on tensor '{}', which has {} values{}", tensor.name, name_of(tensor.type),
              tensor.quantization.scales.empty() ? "" : " with an unusual quantisation");
}

// An int16 tensor with a zero point is carried as plain integers. Operators see it as float32.
bool is_seen_as_float(const Tensor& tensor) {
  return carrier_type(tensor, Target::kInternal).code == OperandCode::kTensorInt16;
}

}  // namespace

Value Lowering::input(std::size_t at) const {
  const Tensor& tensor = input_tensor(at);
  Value value = tensor.origin == Origin::kVariable ? scope_.value_of(node().arguments[at]) : argument(at);
  if (value.code() == kOpaque) reject_type(tensor);
  if (value.code() == kI64 && scope_.emitter().target() == Target::kNnapi) throw NeedsInt64();
  if (tensor.is_stored() && !value.constant)
    unsupported("the weights file '{}' does not exist", tensor.missing_file);
  return is_seen_as_float(tensor) ? dequantize_as(scope_.emitter(), value, tensor.quantization) : value;
}

Values Lowering::inputs(std::size_t first) const {
  Values values;
  for (std::size_t at = first; at < input_count(); ++at) values.push_back(input(at));
  return values;
}

std::optional<Value> Lowering::optional_input(std::size_t at) const {
  if (!has_input(at) || elements(at) == 0) return std::nullopt;
  return input(at);
}

Value Lowering::state(std::size_t at, const OperandType& type) const {
  const std::optional<std::int32_t> number =
      has_input(at) ? scope_.state_number(node().arguments[at]) : std::nullopt;
  const Value value = number ? scope_.states().read(*number, type) : input(at);
  return convert(scope_.emitter(), value, type).as(type.dimensions);
}

void Lowering::set_state(std::size_t at, const Value& value) const {
  if (const std::optional<std::int32_t> number = scope_.state_number(node().arguments[at])) {
    scope_.states().write(*number, value);
  }
}

OperandType Lowering::output_type(std::size_t at) const {
  OperandType type = carrier_type(output_tensor(at), scope_.emitter().target());
  if (type.code == kOpaque) reject_type(output_tensor(at));
  return is_seen_as_float(output_tensor(at)) ? OperandType{kF32} : type;
}

const Dimensions& Lowering::output_shape(std::size_t at) const {
  if (!has_output(at)) invalid("output {} is missing", at);
  return inferred_.outputs()[at]->shape;
}

void Lowering::set(const Value& result, std::size_t at) const {
  if (has_output(at)) set_unconverted(convert(scope_.emitter(), result, output_type(at)), at);
}

void Lowering::set_copied(const Value& result, std::size_t at) const {
  if (!has_output(at)) return;
  // Weights that had to be dequantised while they were unpacked stay real numbers as they are moved about.
  const bool stays_real =
      result.constant && carrier_type(output_tensor(at), scope_.emitter().target()).code == kOpaque;
  set_unconverted(stays_real ? result : relabel(scope_.emitter(), result, output_type(at)), at);
}

void Lowering::set_all_copied(const Values& results) const {
  if (results.size() != output_count())
    invalid("it lists {} outputs, but makes {}", output_count(), results.size());
  for (std::size_t at = 0; at < results.size(); ++at) set_copied(results[at], at);
}

void Lowering::set_unconverted(const Value& result, std::size_t at) const {
  if (!has_output(at)) return;
  if (result.has_run_time_shape) throw NeedsRunTimeValues();
  const Tensor& tensor = output_tensor(at);
  const Value stored = is_seen_as_float(tensor) ? quantize_as(scope_.emitter(), result, tensor.quantization,
                                                              {OperandCode::kTensorInt16})
                                                : result;
  scope_.bind(node().outputs[at], stored.as(output_shape(at)));
}

}  // namespace nnemu::source
