#pragma once

#include "runtime/operations/internal/codes.h"

// Conversions between element types.
namespace nnemu::ops::internal {

// input -> output of the stated type
// Converts between any two types. A real number becomes an integer by truncation, with saturation, and an
// integer wraps into a narrower one. A quantised tensor stands for its real values, so this also quantises
// (halves away from zero), dequantises (per channel too) and requantises.
inline constexpr OperationCode kCast = code_in(Family::kConversion, 0);

// The next two take their quantisation from tensors, so it may be computed at run time. `scale` has one
// element for the whole input, or one for each position along `axis`. If `block` is above 0, `scale` instead
// has the shape of the input, with one position along `axis` for each block of that many. `zero_point` is
// like `scale` or has one element, and has the type of the integers. The integers' own scale is ignored.

// input, scale, zero_point?, axis = 0, block = 0 -> integers of the stated type
// Computes round(input / scale) + zero_point, with halves going to the even neighbour, and saturates.
inline constexpr OperationCode kQuantize = code_in(Family::kConversion, 1);

// integers, scale, zero_point?, axis = 0, block = 0 -> output of the type of `scale`
inline constexpr OperationCode kDequantize = code_in(Family::kConversion, 2);

}  // namespace nnemu::ops::internal
