#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/reduction/fold_loops.h"
#include "runtime/operations/reduction/reduction.h"

namespace nnemu::cpu {
namespace {

template <class Function>
Kernel with_ranked_element(const KernelSpec& spec, Function function) {
  return with_element<float, std::int32_t, std::uint8_t, std::int8_t>(spec.inputs[0].code(), function);
}

FoldShape shape_around(const Dimensions& dimensions, std::size_t axis) {
  FoldShape shape{.length = dimensions[axis]};
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    if (i != axis) (i < axis ? shape.outer : shape.inner) *= dimensions[i];
  }
  return shape;
}

// Finds the index of the best value along the axis. The first of equal values wins.
template <class T, class Beats>
void find_extremes(const T* input, FoldShape shape, std::int32_t* indices) {
  for (std::size_t i = 0; i < shape.outer; ++i, input += shape.length * shape.inner) {
    for (std::size_t column = 0; column < shape.inner; ++column) {
      T best = input[column];
      std::size_t best_row = 0;
      for (std::size_t row = 1; row < shape.length; ++row) {
        const T value = input[row * shape.inner + column];
        best_row = Beats()(value, best) ? row : best_row;
        best = Beats()(value, best) ? value : best;
      }
      *indices++ = static_cast<std::int32_t>(best_row);
    }
  }
}

Result<Kernel> make_arg_extreme(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(extreme, ops::ArgExtreme::decode(spec));
  const FoldShape shape = shape_around(spec.inputs[0].dimensions(), extreme.axis);
  return with_ranked_element(spec, [&]<class T>() -> Kernel {
    const auto find = spec.code == OperationCode::kArgmax ? find_extremes<T, std::greater<>>
                                                          : find_extremes<T, std::less<>>;
    return [find, shape](const KernelCall& call) {
      find(call.input<T>(0), shape, call.output<std::int32_t>());
      return Status();
    };
  });
}

// Returns an integer key that sorts in the same order as the value, with NaN highest.
template <class T>
std::uint32_t rank_of(T value) {
  constexpr std::uint32_t kSign = 1U << 31;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return ~0U;
    const auto size = std::bit_cast<std::uint32_t>(std::abs(value));
    return value < 0 ? kSign - size : kSign + size;
  } else {
    return static_cast<std::uint32_t>(std::int32_t{value}) ^ kSign;
  }
}

// Sorts the k highest keys to the front. A key's low bits are its index, so the later of equal values comes
// first.
void sort_highest(std::uint64_t* keys, std::size_t length, std::size_t k) {
  std::nth_element(keys, keys + k - 1, keys + length, std::greater());
  std::sort(keys, keys + k, std::greater());
}

Result<Kernel> make_top_k(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(top, ops::TopK::decode(spec));
  const FoldShape shape = shape_around(spec.inputs[0].dimensions(), spec.inputs[0].rank() - 1);
  return with_ranked_element(spec, [&]<class T>() -> Kernel {
    return [shape, k = top.k](const KernelCall& call) {
      auto* keys = call.scratch.take<std::uint64_t>(shape.length);
      T* values = call.output<T>(0);
      auto* indices = call.output<std::int32_t>(1);
      for (std::size_t i = 0; i < shape.outer; ++i) {
        const T* row = call.input<T>(0) + i * shape.length;
        for (std::size_t at = 0; at < shape.length; ++at)
          keys[at] = std::uint64_t{rank_of(row[at])} << 32 | at;
        sort_highest(keys, shape.length, k);
        for (const std::uint64_t key : std::span(keys, k)) {
          *values++ = row[static_cast<std::uint32_t>(key)];
          *indices++ = static_cast<std::int32_t>(key);
        }
      }
      return Status();
    };
  });
}

}  // namespace

void add_ranking(KernelMakers& all) {
  all[OperationCode::kArgmax] = all[OperationCode::kArgmin] = via_float32(make_arg_extreme);
  all[OperationCode::kTopkV2] = via_float32(make_top_k);
}

}  // namespace nnemu::cpu
