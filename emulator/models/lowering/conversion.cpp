#include "emulator/models/lowering/conversion.h"

#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/layout.h"
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::source {
namespace {

// Returns the number in the range of an 8-bit type that has the same low byte.
Value wrapped(Emitter& emitter, const Value& integers, OperandCode bytes) {
  const double lowest = bytes == kQS ? -128 : 0;
  const Value offset = binary(emitter, OperationCode::kSub, integers, lowest);
  const Value low_byte = floored_division(emitter, offset, scalar_like(offset, 256)).remainder;
  return binary(emitter, OperationCode::kAdd, low_byte, lowest);
}

Value emit_conversion(Emitter& emitter, OperationCode code, const Value& value, const OperandType& type) {
  return in_source_layout(emitter, {value}, [&](const Values& in, const Integers& /*axes*/) {
    // Per-channel weights keep their shape, because their scales refer to one of its axes. Any other value of
    // too high a rank has its leading dimensions merged.
    const Value& x = in[0];
    const Value flat = x.type.channels || x.rank() <= kCarriedRank ? x : x.as(carried_shape(x.shape()));
    return emitter.emit(code, {flat}, type.with_dimensions({})).as(x.shape());
  });
}

Emitter::Arguments with_scale_and_zero_point(const Value& x, const Quantization& quantization,
                                             OperandCode integers) {
  return {x, constant_of({kF32}, {{usable_scale(quantization.scale())}}),
          constant_of({integers}, {{static_cast<double>(quantization.zero_point())}})};
}

}  // namespace

Value real(Emitter& emitter, const Value& value) {
  if (!is_quantized(value.code())) return value;
  const bool fits_nnapi = value.code() != kS16 && (emitter.suits_nnapi(value) ||
                                                   (value.type.channels && value.rank() <= kCarriedRank));
  return emit_conversion(emitter, fits_nnapi ? OperationCode::kDequantize : ops::internal::kCast, value,
                         {kF32});
}

Value real_weights(Emitter& emitter, const Value& weights) {
  if (weights.code() == kF16) return convert(emitter, weights, {kF32});
  if (weights.constant && (weights.code() == kS16 || weights.code() == kI32)) {
    emitter.budget().allocate(weights.elements() * sizeof(double));
    std::vector<double> numbers = weights.numbers();
    for (double& number : numbers) number *= weights.type.scale;
    return constant_of({kF32, weights.shape()}, numbers);
  }
  if (weights.constant && weights.code() == kQU && weights.type.zero_point == 0) {
    // Old converters label the signed bytes of hybrid weights as unsigned.
    Value corrected = weights;
    corrected.type.code = kQS;
    return real(emitter, corrected);
  }
  return real(emitter, weights);
}

Value convert(Emitter& emitter, const Value& value, const OperandType& type) {
  const OperandType wanted = type.with_dimensions({});
  if (value.type.same_elements(wanted) || (value.code() == kI32 && wanted.code == kI32)) return value;
  if (is_plain_integer(value.code()) && plain_type(wanted).code == value.code())
    return relabel(emitter, value, wanted);
  const bool wants_nnapi_type = wanted.code == kF32 || wanted.code == kQU || wanted.code == kQS;
  if (value.code() == wanted.code && !is_quantized(wanted.code)) return value;
  if (!emitter.suits_nnapi(value) || (!emitter.prefers_nnapi() && !wants_nnapi_type)) {
    return emit_conversion(emitter, ops::internal::kCast, value, wanted);
  }
  // NNAPI has no operation that only changes the scale, so adding zero does it.
  if (value.is_quant8() && value.code() == wanted.code) {
    return in_source_layout(emitter, {value}, [&](const Values& in, const Integers& /*axes*/) {
      return binary(emitter, OperationCode::kAdd, in[0], scalar_like(value, 0), wanted);
    });
  }
  Value source = real(emitter, value);
  if (source.code() == wanted.code && nnemu::is_float(wanted.code)) return source;
  if (nnemu::is_float(source.code()) && nnemu::is_float(wanted.code))
    return unary(emitter, OperationCode::kCast, source, wanted);
  if (nnemu::is_float(source.code()) && (wanted.code == kQU || wanted.code == kQS)) {
    return in_source_layout(emitter, {source}, [&](const Values& in, const Integers& /*axes*/) {
      return unary(emitter, OperationCode::kQuantize, in[0], wanted);
    });
  }
  unsupported("NNAPI cannot turn {} into {}", element_name(value.code()), element_name(wanted.code));
}

Value relabel(Emitter& emitter, const Value& value, const OperandType& type) {
  if (value.type.same_elements(type)) return value;
  if (plain_type(value.type).code != plain_type(type).code) {
    unsupported("{} stands where {} is needed", element_name(value.code()), element_name(type.code));
  }
  if (!value.constant) {
    const bool fits_nnapi = emitter.prefers_nnapi() && value.code() == type.code;
    return emit_conversion(emitter, fits_nnapi ? OperationCode::kCast : ops::internal::kBitcast, value, type);
  }
  Value relabelled = value;
  relabelled.type = type.with_dimensions(value.shape());
  return relabelled;
}

Value cast(Emitter& emitter, const Value& value, const OperandType& type) {
  if (value.code() == type.code) return relabel(emitter, value, type);
  if (!emitter.prefers_nnapi()) {
    return relabel(emitter,
                   emit_conversion(emitter, ops::internal::kCast, as_plain(emitter, value), plain_type(type)),
                   type);
  }
  // TFLite wraps an integer that does not fit, where NNAPI clamps it.
  if ((value.code() == kI32 || value.is_quant8()) && (type.code == kQU || type.code == kQS)) {
    return cast(emitter, cast(emitter, wrapped(emitter, cast(emitter, value, {kI32}), type.code), {kF32}),
                type);
  }
  // CAST converts neither booleans nor signed bytes.
  const OperandType plain_bytes{kQS, {}, 1};
  if (value.code() == kB8) return cast(emitter, emitter.to_numbers(value), type);
  if (value.code() == kQS) return cast(emitter, real(emitter, relabel(emitter, value, plain_bytes)), type);
  if (type.code == kB8) return emitter.to_flags(value.code() == kQU ? cast(emitter, value, {kF32}) : value);
  if (type.code == kQS) {
    const Value whole = cast(emitter, cast(emitter, value, {kI32}), {kF32});
    return relabel(emitter, convert(emitter, whole, plain_bytes), type);
  }
  return unary(emitter, OperationCode::kCast, value, type.with_dimensions({}));
}

Value dequantize_as(Emitter& emitter, const Value& integers, const Quantization& quantization) {
  if (quantization.scales.empty() || !is_plain_integer(integers.code())) return integers;
  return emitter
      .emit(ops::internal::kDequantize, with_scale_and_zero_point(integers, quantization, integers.code()),
            {kF32})
      .as(integers.shape());
}

Value quantize_as(Emitter& emitter, const Value& reals, const Quantization& quantization,
                  const OperandType& integers) {
  if (quantization.scales.empty() || !is_plain_integer(integers.code)) return reals;
  return emitter
      .emit(ops::internal::kQuantize, with_scale_and_zero_point(reals, quantization, integers.code), integers)
      .as(reals.shape());
}

OperandType plain_type(const OperandType& type) {
  switch (type.code) {
    case kQS:
      return {OperandCode::kTensorInt8};
    case kQU:
      return {OperandCode::kTensorUint8};
    case kS16:
      return {OperandCode::kTensorInt16};
    default:
      return type.with_dimensions({});
  }
}

Value as_plain(Emitter& emitter, const Value& value) {
  return relabel(emitter, value, plain_type(value.type));
}

Value complex_parts(Emitter& emitter, const Value& numbers) {
  return emitter.emit(ops::internal::kBitcast, {numbers}, {kF32}).as(joined(numbers.shape(), {2}));
}

Value from_complex_parts(Emitter& emitter, const Value& parts) {
  return emitter.emit(ops::internal::kBitcast, {parts}, {kComplex})
      .as(without_axis(parts.shape(), parts.rank() - 1));
}

}  // namespace nnemu::source
