#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Operations that read or write elements at positions that a tensor of indices gives. They take every element
// type. codes.h explains the notation.
namespace nnemu::ops::internal {

// input, indices, axis, batch_axes = 0 -> output
// The output has the shape input.shape[:axis] + indices.shape[batch_axes:] + input.shape[axis + 1:].
// The input and the indices share their first `batch_axes` axes, so each batch has its own indices.
inline constexpr OperationCode kGather = code_in(Family::kIndexing, 0);

// input, indices, batch_axes = 0 -> indices.shape[:-1] + input.shape[batch_axes + indices.shape[-1]:]
inline constexpr OperationCode kGatherNd = code_in(Family::kIndexing, 1);

// input, indices, axis -> output of the shape of the indices
// For a matrix and axis 0, output[i][j] = input[indices[i][j]][j]. Other ranks and axes work likewise.
inline constexpr OperationCode kGatherElements = code_in(Family::kIndexing, 2);

// How an update is combined with the element that is already there. Updates are applied in order.
enum class ScatterMode : std::uint8_t { kReplace, kAdd, kMultiply, kMinimum, kMaximum, kLast = kMaximum };

// input, indices, updates, ScatterMode = kReplace, skip_negative = false -> the updated input
// It writes where kGatherNd reads. With `skip_negative`, an update with a negative index is dropped.
inline constexpr OperationCode kScatterNd = code_in(Family::kIndexing, 3);

// input, indices, updates, axis, ScatterMode = kReplace -> the updated input
// It writes where kGatherElements reads.
inline constexpr OperationCode kScatterElements = code_in(Family::kIndexing, 4);

// indices, depth[], off, on, axis, wrap_negative -> output
// The output has the type of `off`, and a new axis of size `depth`. Along that axis it holds `on` at the
// index and `off` elsewhere. An index that is out of range gives only `off`. A negative index counts from the
// end if `wrap_negative` is true, and is out of range if it is false.
inline constexpr OperationCode kOneHot = code_in(Family::kIndexing, 5);

// input, lengths, sequence_axis, batch_axis -> the input with the start of each sequence reversed
inline constexpr OperationCode kReverseSequence = code_in(Family::kIndexing, 6);

// start, limit, step -> start, start + step, and so on, stopping before the limit
// It takes float32, float64, int32 and int64.
inline constexpr OperationCode kRange = code_in(Family::kIndexing, 7);

}  // namespace nnemu::ops::internal
