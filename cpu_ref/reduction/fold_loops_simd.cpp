#include "cpu_ref/reduction/fold_loops.h"

#define HWY_TARGET_INCLUDE "cpu_ref/reduction/fold_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

template <Fold Kind, class Values>
HWY_INLINE Values folded(Values total, Values next) {
  if constexpr (Kind == Fold::kSum) return hn::Add(total, next);
  if constexpr (Kind == Fold::kMax) return larger(total, next);
  if constexpr (Kind == Fold::kMin) return smaller(total, next);
}

// Accumulates four vectors that are `stride` apart into a total.
template <Fold Kind, class T, class Values>
HWY_INLINE Values folded_four(Values total, const T* from, std::size_t stride, std::size_t lanes) {
  const auto at = [&](std::size_t i) NNEMU_LANES { return load_wide(from + i * stride, lanes); };
  // A sum is done in independent pairs, for speed. A comparison needs the total on its left to ignore NaN.
  if constexpr (Kind == Fold::kSum)
    return hn::Add(total, hn::Add(hn::Add(at(0), at(1)), hn::Add(at(2), at(3))));
  return folded<Kind>(folded<Kind>(folded<Kind>(folded<Kind>(total, at(0)), at(1)), at(2)), at(3));
}

template <Fold Kind, class T, class Total>
HWY_INLINE void fold_row(const T* row, std::size_t length, Total& total) {
  const Vector<Total> neutral = splat(Kind == Fold::kSum ? Total{0} : total);
  Vector<Total> lanes = neutral;
  std::size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) lanes = folded_four<Kind>(lanes, row + i, kLanes, kLanes);
  each_vector(length - i, [&](std::size_t at, std::size_t count) NNEMU_LANES {
    lanes = folded<Kind>(
        lanes, hn::IfThenElse(hn::FirstN(Tag<Total>(), count), load_wide(row + i + at, count), neutral));
  });
  if constexpr (Kind == Fold::kSum) total += hn::GetLane(hn::SumOfLanes(Tag<Total>(), lanes));
  if constexpr (Kind == Fold::kMax) total = hn::GetLane(hn::MaxOfLanes(Tag<Total>(), lanes));
  if constexpr (Kind == Fold::kMin) total = hn::GetLane(hn::MinOfLanes(Tag<Total>(), lanes));
}

template <Fold Kind, class T, class Total>
HWY_INLINE void fold_columns(const T* rows, std::size_t length, std::size_t width, Total* totals) {
  std::size_t row = 0;
  for (; row + 4 <= length; row += 4) {
    each_vector(width, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
      store(folded_four<Kind>(load(totals + i, lanes), rows + row * width + i, width, lanes), totals + i,
            lanes);
    });
  }
  for (; row < length; ++row) {
    each_vector(width, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
      store(folded<Kind>(load(totals + i, lanes), load_wide(rows + row * width + i, lanes)), totals + i,
            lanes);
    });
  }
}

template <Fold Kind, class T>
void fold_vectors(const T* input, FoldShape shape, VectorTotal<T>* totals) {
  for (std::size_t i = 0; i < shape.outer; ++i, input += shape.length * shape.inner, totals += shape.inner) {
    if (shape.inner == 1) {
      fold_row<Kind>(input, shape.length, *totals);
    } else {
      fold_columns<Kind>(input, shape.length, shape.inner, totals);
    }
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

template <class T>
FoldLoop<T, VectorTotal<T>> vector_fold_loop(Fold fold) {
  if (fold == Fold::kSum) return NNEMU_SIMD_CHOOSE(fold_vectors<Fold::kSum, T>);
  if constexpr (std::is_floating_point_v<T>) {
    if (fold == Fold::kMax) return NNEMU_SIMD_CHOOSE(fold_vectors<Fold::kMax, T>);
    return NNEMU_SIMD_CHOOSE(fold_vectors<Fold::kMin, T>);
  }
  return nullptr;
}

template FoldLoop<float, float> vector_fold_loop<float>(Fold);
template FoldLoop<std::uint8_t, std::int32_t> vector_fold_loop<std::uint8_t>(Fold);
template FoldLoop<std::int8_t, std::int32_t> vector_fold_loop<std::int8_t>(Fold);

}  // namespace nnemu::cpu
#endif
