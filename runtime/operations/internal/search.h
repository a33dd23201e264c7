#pragma once

#include "runtime/operations/internal/codes.h"

// Operations that find or order elements. The indices that they give are int64, unless the caller asks for
// int32. codes.h explains the notation.
namespace nnemu::ops::internal {

// input, axis, largest, keep_axis = false, prefer_last = false -> index of the largest or smallest element
inline constexpr OperationCode kArgExtreme = code_in(Family::kSearch, 0);

// input, k[], axis, largest -> values, indices
// The values are sorted, and equal ones keep their order. NaN counts as the largest number.
inline constexpr OperationCode kTopK = code_in(Family::kSearch, 1);

// The sizes of the results of kNonZero, kUnique and kNonMaxSuppression depend on the data.

// input -> [count, rank] coordinates of the elements that are not zero
inline constexpr OperationCode kNonZero = code_in(Family::kSearch, 2);

// input, sorted, axis? -> values, first_indices, inverse_indices, counts
// Finds the distinct elements, or with an axis the distinct slices. They are in ascending order if `sorted`
// is true, and in order of first appearance if it is false.
inline constexpr OperationCode kUnique = code_in(Family::kSearch, 3);

// boxes, scores, limit[], iou_threshold, score_threshold?, centered = false, sigma? -> selected, scores?
// `boxes` is [batches, count, 4], each two opposite corners or, if `centered`, a centre and a size. `scores`
// is [batches, classes, count]. Each row of `selected` is (batch, class, box), and each class of each batch
// has at most `limit` rows. The thresholds and `sigma` are tensors of one element. A `sigma` above 0 selects
// Soft-NMS, which multiplies scores by exp(-iou^2 / (2 * sigma)).
inline constexpr OperationCode kNonMaxSuppression = code_in(Family::kSearch, 4);

}  // namespace nnemu::ops::internal
