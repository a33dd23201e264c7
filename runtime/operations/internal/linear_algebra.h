#pragma once

#include "runtime/operations/internal/codes.h"

// Matrix products and transforms. codes.h explains the notation.
namespace nnemu::ops::internal {

// a, b, transpose_a = false, transpose_b = false, bias? -> output
// Multiplies the matrices in the last two axes, and broadcasts the other axes. Both inputs have rank 2 or
// more. `bias` has one element for each column of the result. It takes real numbers and integers. Quantised
// 8-bit operands without a bias use the 8-bit GEMM.
inline constexpr OperationCode kMatMul = code_in(Family::kLinearAlgebra, 0);

// a, b, a_zero_point?, b_zero_point? -> int32 output
// Works like kMatMul on 8-bit integers, after subtracting their zero points. A zero point has one element, or
// one for each row of `a` or column of `b`. The result is exact.
inline constexpr OperationCode kIntegerMatMul = code_in(Family::kLinearAlgebra, 1);

// input -> the determinant of each matrix in the last two axes
inline constexpr OperationCode kDeterminant = code_in(Family::kLinearAlgebra, 2);

// input, axis[], length[]?, inverse = false, one_sided = false -> output
// Computes the discrete Fourier transform along one axis. The last axis holds the parts of each number: it
// has size 1 for real numbers, or 2 for complex ones. A negative `axis` counts that last axis too, so -2 is
// the one before it. The signal is first cut or padded with zeros to `length`. A one-sided transform gives
// only the first length / 2 + 1 frequencies, and its inverse takes those and gives a real signal.
inline constexpr OperationCode kFourierTransform = code_in(Family::kLinearAlgebra, 3);

}  // namespace nnemu::ops::internal
