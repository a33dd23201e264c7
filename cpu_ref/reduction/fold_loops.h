#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace nnemu::cpu {

// A tensor viewed as [outer, length, inner], whose middle dimension is reduced.
struct FoldShape {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;
};

// Accumulates the input into the existing [outer, inner] totals.
template <class T, class Total>
using FoldLoop = void (*)(const T* input, FoldShape shape, Total* totals);

enum class Fold { kSum, kMax, kMin };

template <class T>
using VectorTotal = std::conditional_t<std::is_floating_point_v<T>, float, std::int32_t>;

// Returns a SIMD reduction. T is float or, for kSum only, std::uint8_t or std::int8_t. The order of summation
// is unspecified. kMax and kMin ignore NaN.
template <class T>
FoldLoop<T, VectorTotal<T>> vector_fold_loop(Fold fold);

}  // namespace nnemu::cpu
