#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Operations that copy elements in a regular pattern. They take every element type, and never requantise.
// codes.h explains the notation.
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

// Says how padding is filled. Each example shows two elements of padding in front of the input a b c.
enum class PadMode : std::uint8_t {
  kConstant,
  kReflect,    // c b | a b c
  kSymmetric,  // b a | a b c
  kEdge,       // a a | a b c
  kWrap,       // b c | a b c
  kLast = kWrap,
};

// input, pads[], PadMode = kConstant, value?, axes[]?, dilations[]? -> output
// `pads` lists the widths before each axis and then the widths after each. A negative width crops. `value` is
// the one element with which kConstant fills. By default it is 0, which a quantised tensor stores as its zero
// point. A dilation of d spreads the input out before it is padded, by inserting d - 1 copies of `value`
// between neighbouring elements. Dilation needs kConstant. Without `axes`, the lists apply to all axes.
inline constexpr OperationCode kPad = code_in(Family::kMovement, 3);

// axis, inputs... -> output
inline constexpr OperationCode kConcatenate = code_in(Family::kMovement, 4);

// input, axis, sizes[]? -> outputs...
// One size may be -1. Without sizes the parts are equal, except that the last may be smaller.
inline constexpr OperationCode kSplit = code_in(Family::kMovement, 5);

// input, repeats[] -> output
inline constexpr OperationCode kTile = code_in(Family::kMovement, 6);

// input, shape[] -> output
// The output has the shape to which the input's shape and `shape` broadcast. An input of one element
// therefore fills a tensor of that shape. A constant operand cannot be empty, so use this with a 0 in `shape`
// to make an empty tensor.
inline constexpr OperationCode kBroadcast = code_in(Family::kMovement, 7);

// input, upper, diagonal[]? -> the upper or lower triangle of each matrix, with zeros elsewhere
// If `upper` is true, it keeps the elements where column - row >= diagonal, and if it is false, those where
// column - row <= diagonal. `diagonal` is one number. It defaults to 0, which is the main diagonal.
inline constexpr OperationCode kTriangle = code_in(Family::kMovement, 8);

}  // namespace nnemu::ops::internal
