#pragma once

#include "runtime/operations/internal/codes.h"

// Operations that read or change a tensor's shape or type, and leave its bytes as they are. They take every
// element type. codes.h explains the notation.
namespace nnemu::ops::internal {

// input -> its dimensions, as int64 or, if stated, as int32
inline constexpr OperationCode kShape = code_in(Family::kShapes, 0);

// input, shape[], zero_copies = false -> output
// One size may be -1, and is then computed. If `zero_copies` is true, a 0 in `shape` stands for the input's
// size on that axis. If it is false, a 0 makes the axis empty.
inline constexpr OperationCode kReshape = code_in(Family::kShapes, 1);

// input, axes[]? -> output without those axes of size 1, or without all such axes
inline constexpr OperationCode kSqueeze = code_in(Family::kShapes, 2);

// input, axes[] -> output with axes of size 1 at those positions of the result
inline constexpr OperationCode kUnsqueeze = code_in(Family::kShapes, 3);

// input -> the same bytes, as the stated type
// It turns plain integers into quantised ones and back. If the element sizes differ, the last dimension
// grows or shrinks by their ratio.
inline constexpr OperationCode kBitcast = code_in(Family::kShapes, 4);

// Returns true if the result has the bytes of the first input, so that the two can share a buffer.
constexpr bool keeps_bytes(OperationCode code) {
  return code == kReshape || code == kSqueeze || code == kUnsqueeze || code == kBitcast;
}

}  // namespace nnemu::ops::internal
