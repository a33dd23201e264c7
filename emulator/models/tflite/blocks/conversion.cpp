#include "emulator/models/tflite/blocks/conversion.h"

#include "emulator/models/tflite/blocks/arithmetic.h"
#include "emulator/models/tflite/refusal.h"

namespace nnemu::tflite {
namespace {

// The number in the range of an 8-bit type that has the same low byte.
Value wrapped(Emitter& graph, const Value& integers, OperandCode bytes) {
  const double lowest = bytes == kQS ? -128 : 0;
  const Value offset = binary(graph, OperationCode::kSub, integers, lowest);
  const Value low_byte = floored_division(graph, offset, scalar_like(offset, 256)).remainder;
  return binary(graph, OperationCode::kAdd, low_byte, lowest);
}

}  // namespace

Value real(Emitter& graph, const Value& value) {
  return value.is_quant8() || value.code() == kPerChannel
             ? unary(graph, OperationCode::kDequantize, value, {kF32})
             : value;
}

Value real_weights(Emitter& graph, const Value& weights) {
  if (weights.code() == kF16) return convert(graph, weights, {kF32});
  if (weights.constant && (weights.code() == kS16 || weights.code() == kI32)) {
    graph.budget().allocate(weights.elements() * sizeof(double));
    std::vector<double> numbers = weights.numbers();
    for (double& number : numbers) number *= weights.type.scale;
    return constant_of({kF32, weights.shape()}, numbers);
  }
  if (weights.constant && weights.code() == kQU && weights.type.zero_point == 0) {
    // Old converters label the signed bytes of hybrid weights as unsigned.
    Value corrected = weights;
    corrected.type.code = kQS;
    return real(graph, corrected);
  }
  return real(graph, weights);
}

Value convert(Emitter& graph, const Value& value, const OperandType& type) {
  const OperandType wanted = type.with_dimensions({});
  if (value.type.same_elements(wanted) || (value.code() == kI32 && wanted.code == kI32)) return value;
  if (value.is_quant8() && value.code() == wanted.code) {
    return binary(graph, OperationCode::kAdd, value, scalar_like(value, 0), wanted);
  }
  Value source = real(graph, value);
  if (source.code() == wanted.code && is_float(wanted.code)) return source;
  if (is_float(source.code()) && is_float(wanted.code))
    return unary(graph, OperationCode::kCast, source, wanted);
  if (is_float(source.code()) && (wanted.code == kQU || wanted.code == kQS)) {
    return unary(graph, OperationCode::kQuantize, source, wanted);
  }
  no_lowering("NNAPI cannot turn {} into {}", element_name(value.code()), element_name(wanted.code));
}

Value relabel(Emitter& graph, const Value& value, const OperandType& type) {
  if (value.type.same_elements(type)) return value;
  if (value.code() != type.code) {
    no_lowering("{} stands where {} is needed", element_name(value.code()), element_name(type.code));
  }
  if (!value.constant) return unary(graph, OperationCode::kCast, value, type.with_dimensions({}));
  Value relabelled = value;
  relabelled.type = type.with_dimensions(value.shape());
  return relabelled;
}

Value cast(Emitter& graph, const Value& value, const OperandType& type) {
  if (value.code() == type.code) return relabel(graph, value, type);
  // TFLite wraps an integer that does not fit, where NNAPI clamps it.
  if ((value.code() == kI32 || value.is_quant8()) && (type.code == kQU || type.code == kQS)) {
    return cast(graph, cast(graph, wrapped(graph, cast(graph, value, {kI32}), type.code), {kF32}), type);
  }
  // CAST converts neither booleans nor signed bytes.
  const OperandType plain_bytes{kQS, {}, 1};
  if (value.code() == kB8) return cast(graph, graph.to_numbers(value), type);
  if (value.code() == kQS) return cast(graph, real(graph, relabel(graph, value, plain_bytes)), type);
  if (type.code == kB8) return graph.to_flags(value.code() == kQU ? cast(graph, value, {kF32}) : value);
  if (type.code == kQS) {
    const Value whole = cast(graph, cast(graph, value, {kI32}), {kF32});
    return relabel(graph, convert(graph, whole, plain_bytes), type);
  }
  return unary(graph, OperationCode::kCast, value, type.with_dimensions({}));
}

}  // namespace nnemu::tflite
