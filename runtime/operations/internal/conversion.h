#pragma once

#include "runtime/operations/internal/codes.h"

// Conversions between element types. codes.h explains the notation.
namespace nnemu::ops::internal {

// input -> output of the stated type
// Converts between any two types. A real number becomes an integer by truncation, with saturation, and an
// integer wraps into a narrower one. A quantised tensor stands for its real values, so this also quantises
// (halves away from zero), dequantises (per channel too) and requantises.
inline constexpr OperationCode kCast = code_in(Family::kConversion, 0);

// kQuantize and kDequantize take their scale and zero point from input tensors, so those may be computed at
// run time. The scale in the type of the integer operand is ignored. `scale` has one of three forms:
// - It has one element, which applies to the whole input.
// - If `block` is 0, it has one element for each position along `axis`.
// - Otherwise it has the input's shape, except that `block` neighbours along `axis` share one element.
// `zero_point` has the type of the integers, and either one element or as many as `scale`.

// input, scale, zero_point?, axis = 0, block = 0 -> integers of the stated type
// Computes round(input / scale) + zero_point, with halves going to the even neighbour, and saturates.
inline constexpr OperationCode kQuantize = code_in(Family::kConversion, 1);

// integers, scale, zero_point?, axis = 0, block = 0 -> output of the type of `scale`
inline constexpr OperationCode kDequantize = code_in(Family::kConversion, 2);

}  // namespace nnemu::ops::internal
