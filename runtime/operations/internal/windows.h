#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Convolution and pooling with one or more spatial axes. Images are [batch, spatial axes..., channels].
// codes.h explains the notation.
namespace nnemu::ops::internal {

// With kSameUpper and kSameLower, `pads` is ignored and each size of the result is that of the input divided
// by the stride, rounded up. If the total padding is odd, kSameUpper puts the extra position after the input,
// and kSameLower before it.
enum class AutoPad : std::uint8_t { kExplicit, kSameUpper, kSameLower, kLast = kSameLower };

// `window` below stands for four inputs: strides[]?, dilations[]?, pads[]?, AutoPad = kExplicit. `pads` lists
// the widths before each spatial axis and then the widths after each.

// input, filter, bias?, window, groups = 1, activation = 0 -> output
// The filter is [output channels, spatial axes..., input channels / groups]. `activation` is NNAPI's fused
// activation code.
inline constexpr OperationCode kConvolution = code_in(Family::kWindows, 0);

// input, filter, bias?, window, groups = 1, activation = 0, output_padding[]?, output_size[]? -> output
// The filter is laid out as for kConvolution. `pads` crop the result, and `output_padding` extends it at the
// end. With kSameUpper or kSameLower the result has `output_size`, or else the input's size times the stride,
// and the cropping follows from that. With kExplicit, `output_size` decides only where the result ends.
inline constexpr OperationCode kTransposedConvolution = code_in(Family::kWindows, 1);

// input, filter, input_zero_point?, window, groups = 1, filter_zero_point? -> int32 output
// Works like kConvolution on 8-bit integers, after subtracting their zero points. The filter may have a zero
// point for each output channel. The result is exact.
inline constexpr OperationCode kIntegerConvolution = code_in(Family::kWindows, 2);

enum class Pooling : std::uint8_t {
  kMaximum,
  kAverage,             // Padding does not count.
  kAverageWithPadding,  // Padding counts as zeros.
  kNorm,                // The p-norm, with p = `power`.
  kLast = kNorm,
};

// input, Pooling, size[], window, round_up = false, power = 2.0 -> output, indices?
// With `round_up`, a last window that runs past the padding is kept, unless it starts after the input. Only
// kMaximum takes integers and gives `indices`: the int64 row-major position of each maximum among the spatial
// positions of its image.
inline constexpr OperationCode kPool = code_in(Family::kWindows, 3);

}  // namespace nnemu::ops::internal
