#pragma once

#include "emulator/models/lowering/emitter.h"

// Changes of element type. Each keeps the shape.
namespace nnemu::source {

// An 8-bit tensor as float32, and any other as it is.
Value real(Emitter& emitter, const Value& value);
// Weights of any stored form, as an operation on float32 needs them.
Value real_weights(Emitter& emitter, const Value& weights);

// The same real values in another float or 8-bit type.
Value convert(Emitter& emitter, const Value& value, const OperandType& type);
// The same stored numbers under another scale and zero point.
Value relabel(Emitter& emitter, const Value& value, const OperandType& type);
// The same stored numbers in any other type, with fractions cut off. Integers wrap, and floats are clamped.
Value cast(Emitter& emitter, const Value& value, const OperandType& type);

}  // namespace nnemu::source
