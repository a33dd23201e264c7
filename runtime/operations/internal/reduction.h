#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Operations that combine the elements along some axes. codes.h explains the notation.
namespace nnemu::ops::internal {

enum class Reduction : std::uint8_t {
  // These take real numbers and integers. On booleans, kProduct and kMinimum are "all", and kSum and kMaximum
  // are "any".
  kSum,
  kProduct,
  kMinimum,
  kMaximum,
  kMean,
  kAbsoluteSum,
  kSquareSum,
  // These take only real numbers.
  kEuclideanNorm,
  kLogSum,
  kLogSumExp,
  kLast = kLogSumExp,
};

// input, Reduction, axes[]?, keep_axes = false, empty_means_all = false -> output
// Without `axes` it reduces all of them. An empty list reduces none, unless `empty_means_all` is true.
// Reducing no elements gives the identity, such as minus infinity for kMaximum.
inline constexpr OperationCode kReduce = code_in(Family::kReduction, 0);

// input, Reduction, axis[], exclusive = false, reverse = false -> running results, of the input's shape
// The reduction is kSum, kProduct, kMinimum or kMaximum. With `exclusive`, each result leaves out its own
// element. With `reverse`, the results accumulate from the end of the axis.
inline constexpr OperationCode kCumulative = code_in(Family::kReduction, 1);

// input, axis, beta = 1.0, logarithm = false -> softmax(beta * input) or its logarithm
inline constexpr OperationCode kSoftmax = code_in(Family::kReduction, 2);

// input, scale?, bias?, axis, epsilon, subtract_mean -> output, mean?, inverse_deviation?
// Normalises over `axis` and all later axes: layer normalisation, or without `subtract_mean`, RMS
// normalisation. `scale` and `bias` broadcast to the input, so after a reshape it also serves as instance and
// group normalisation. The optional results are float32 and keep the normalised axes with size 1.
inline constexpr OperationCode kNormalize = code_in(Family::kReduction, 3);

}  // namespace nnemu::ops::internal
