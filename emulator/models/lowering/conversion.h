#pragma once

#include "emulator/models/lowering/emitter.h"

// Changes of element type. Each keeps the shape. A quantised tensor holds "stored numbers" q, which stand for
// the "real values" scale * (q - zero_point). "Plain integers" have no scale.
namespace nnemu::source {

// Returns a quantised tensor as float32, and any other as it is.
Value real(Emitter& emitter, const Value& value);
// Returns weights of any stored form as an operation on float32 needs them.
Value real_weights(Emitter& emitter, const Value& weights);

// Keeps the real values, in another type.
Value convert(Emitter& emitter, const Value& value, const OperandType& type);
// Keeps the stored numbers, under another scale and zero point or as plain integers of the same width.
Value relabel(Emitter& emitter, const Value& value, const OperandType& type);
// Keeps the stored numbers, in any other type. Fractions are cut off, integers wrap, and floats are clamped.
Value cast(Emitter& emitter, const Value& value, const OperandType& type);

// Some quantised tensors are carried as plain integers, because no operand type describes them. These convert
// between those integers and float32. They do nothing if there is no scale, or if the type is not a plain
// integer.
Value dequantize_as(Emitter& emitter, const Value& integers, const Quantization& quantization);
Value quantize_as(Emitter& emitter, const Value& reals, const Quantization& quantization,
                  const OperandType& integers);

// Returns the type that holds the stored numbers of an 8-bit or int16 tensor as plain integers, on which
// arithmetic wraps. Any other type is returned as it is.
OperandType plain_type(const OperandType& type);
// Returns the stored numbers in that type.
Value as_plain(Emitter& emitter, const Value& value);

// These convert between complex numbers and float32 with a last axis of two parts.
Value complex_parts(Emitter& emitter, const Value& numbers);
Value from_complex_parts(Emitter& emitter, const Value& parts);

}  // namespace nnemu::source
