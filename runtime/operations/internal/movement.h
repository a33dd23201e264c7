#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Operations that copy elements in a regular pattern. They take every element type, and never requantise.
namespace nnemu::ops::internal {

// input, order[]? -> output whose axis i is axis order[i] of the input
// Without an order, the axes are reversed.
inline constexpr OperationCode kTranspose = code_in(Family::kMovement, 0);

// input, starts[], ends[], axes[]?, steps[]? -> output
// Starts and ends are clamped to the axis, so the extreme integers mean "to the end" in either direction.
// Without `axes`, the lists apply to the first axes.
inline constexpr OperationCode kSlice = code_in(Family::kMovement, 1);

// input, update, starts[] -> the input with a block replaced
// Each start is clamped so that the update fits. A negative start is clamped to 0.
inline constexpr OperationCode kUpdateSlice = code_in(Family::kMovement, 2);

enum class PadMode : std::uint8_t {
  kConstant,
  kReflect,    // c b | a b c
  kSymmetric,  // b a | a b c
  kEdge,       // a a | a b c
  kWrap,       // b c | a b c
  kLast = kWrap,
};

// input, pads[], PadMode = kConstant, value?, axes[]?, dilations[]? -> output
// `pads` lists the widths before each axis and then the widths after each. A negative width crops. `value`
// is one element, and defaults to real zero. A dilation of d first puts d - 1 values between neighbours, and
// needs kConstant. Without `axes`, the lists apply to all axes.
inline constexpr OperationCode kPad = code_in(Family::kMovement, 3);

// axis, inputs... -> output
inline constexpr OperationCode kConcatenate = code_in(Family::kMovement, 4);

// input, axis, sizes[]? -> outputs...
// One size may be -1. Without sizes the parts are equal, except that the last may be smaller.
inline constexpr OperationCode kSplit = code_in(Family::kMovement, 5);

// input, repeats[] -> output
inline constexpr OperationCode kTile = code_in(Family::kMovement, 6);

// input, shape[] -> output
// The input and the shape broadcast against each other. With an input of one element it fills a tensor, and
// that is also the way to make an empty constant.
inline constexpr OperationCode kBroadcast = code_in(Family::kMovement, 7);

// input, upper, diagonal[]? -> the upper or lower triangle of each matrix, with zeros elsewhere
// `diagonal` is one number: the last diagonal that is kept, counted upwards from the main one.
inline constexpr OperationCode kTriangle = code_in(Family::kMovement, 8);

}  // namespace nnemu::ops::internal
