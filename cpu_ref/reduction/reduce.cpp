#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/reduction/fold_loops.h"
#include "runtime/operations/reduction/reduction.h"

namespace nnemu::cpu {
namespace {

// After merging adjacent dimensions that are all reduced or all kept, any reduction of rank 4 reduces the
// second and fourth dimensions of [batches, layers, outer, length, inner].
struct ReductionShape {
  std::size_t batches = 1;
  std::size_t layers = 1;
  FoldShape fold;

  static ReductionShape of(const Dimensions& dimensions, const ops::Reduction& reduction) {
    std::array<std::size_t, 5> inner_first{1, 1, 1, 1, 1};
    std::size_t at = 0;
    for (std::size_t axis = dimensions.size(); axis-- > 0;) {
      if (dimensions[axis] == 1) continue;
      // Odd positions hold reduced dimensions and even ones kept dimensions, so move on when the kind
      // changes.
      if (reduction.axes[axis] != (at % 2 == 1)) ++at;
      inner_first.at(at) *= dimensions[axis];
    }
    const auto [inner, length, outer, layers, batches] = inner_first;
    return {batches, layers, {outer, length, inner}};
  }

  std::size_t terms() const { return layers * fold.length; }
  bool suits_vectors() const { return (fold.inner == 1 ? fold.length : fold.inner) >= 8; }
};

// Returns a reduction kernel. Totals start at `initial`, `loop` accumulates the input into them, and `finish`
// converts each to a result.
template <class T, class Total, class Finish>
Kernel reduce(ReductionShape shape, Total initial, FoldLoop<T, Total> loop, Finish finish) {
  return [=](const KernelCall& call) {
    const std::size_t width = shape.fold.outer * shape.fold.inner;
    Total* totals = call.scratch.take<Total>(width);
    const T* input = call.input<T>(0);
    for (std::size_t batch = 0; batch < shape.batches; ++batch) {
      std::fill_n(totals, width, initial);
      for (std::size_t layer = 0; layer < shape.layers; ++layer, input += width * shape.fold.length)
        loop(input, shape.fold, totals);
      std::transform(totals, totals + width, call.output<T>() + batch * width, finish);
    }
    return Status();
  };
}

// Accumulates the elements one at a time, in storage order.
template <class T, class Total, Total (*Step)(Total, Total)>
void fold_in_order(const T* input, FoldShape shape, Total* totals) {
  for (std::size_t i = 0; i < shape.outer; ++i, totals += shape.inner) {
    if (shape.inner == 1) {
      *totals = std::accumulate(input, input + shape.length, *totals,
                                [](Total total, T next) { return Step(total, next); });
      input += shape.length;
      continue;
    }
    for (std::size_t row = 0; row < shape.length; ++row) {
      for (std::size_t column = 0; column < shape.inner; ++column)
        totals[column] = Step(totals[column], *input++);
    }
  }
}

template <class T>
T sum_of(T total, T next) {
  return total + next;
}

template <class T>
T larger_of(T total, T next) {
  return std::max(total, next);
}

template <class T>
T smaller_of(T total, T next) {
  return std::min(total, next);
}

// A factor of 0 gives 0, even when the other is infinite or NaN.
float product_of(float total, float next) { return total == 0 || next == 0 ? 0 : total * next; }

template <float (*Step)(float, float)>
float in_float16(float total, float next) {
  return round_to_half(Step(total, next));
}

FoldLoop<float, float> float_fold_loop(const KernelSpec& spec, const ReductionShape& shape) {
  using enum OperationCode;
  const bool float16 = spec.accumulation == Precision::kFloat16;
  const bool vectors = shape.suits_vectors();
  if (spec.code == kReduceMax)
    return vectors ? vector_fold_loop<float>(Fold::kMax) : fold_in_order<float, float, larger_of>;
  if (spec.code == kReduceMin)
    return vectors ? vector_fold_loop<float>(Fold::kMin) : fold_in_order<float, float, smaller_of>;
  if (spec.code == kReduceProd)
    return float16 ? fold_in_order<float, float, in_float16<product_of>>
                   : fold_in_order<float, float, product_of>;
  if (float16) return fold_in_order<float, float, in_float16<sum_of>>;
  return vectors ? vector_fold_loop<float>(Fold::kSum) : fold_in_order<float, float, sum_of>;
}

// `largest` is the largest finite value of the tensor's own type. MAX and MIN start from a finite value on
// purpose, so a float16 MAX of -infinity is -65504.
Kernel reduce_floats(const KernelSpec& spec, const ReductionShape& shape, float largest) {
  using enum OperationCode;
  float initial = spec.code == kReduceProd ? 1 : 0;
  if (spec.code == kReduceMax || spec.code == kReduceMin)
    initial = spec.code == kReduceMin ? largest : -largest;
  const float divisor = spec.code == kMean ? static_cast<float>(shape.terms()) : 1;
  return reduce(shape, initial, float_fold_loop(spec, shape),
                [divisor](float total) { return total / divisor; });
}

template <class Byte>
Kernel reduce_bytes(OperationCode code, const ReductionShape& shape) {
  using enum OperationCode;
  if (code == kMean) {
    const auto mean = [terms = shape.terms()]<class Total>(Total total) {
      return static_cast<Byte>(total / static_cast<Total>(terms));
    };
    if (shape.suits_vectors() && shape.terms() < std::numeric_limits<std::int32_t>::max() / 256)
      return reduce(shape, std::int32_t{0}, vector_fold_loop<Byte>(Fold::kSum), mean);
    return reduce(shape, std::int64_t{0}, fold_in_order<Byte, std::int64_t, sum_of>, mean);
  }
  // REDUCE_ANY is the maximum of its booleans, and REDUCE_ALL is their minimum.
  const auto finish = [truth = code == kReduceAll || code == kReduceAny](Byte extreme) {
    return truth ? Byte{extreme != 0} : extreme;
  };
  if (code == kReduceMax || code == kReduceAny)
    return reduce(shape, std::numeric_limits<Byte>::min(), fold_in_order<Byte, Byte, larger_of>, finish);
  return reduce(shape, std::numeric_limits<Byte>::max(), fold_in_order<Byte, Byte, smaller_of>, finish);
}

Result<Kernel> make_reduction(KernelSpec spec) {
  NNEMU_TRY_VALUE(reduction, ops::Reduction::decode(spec));
  const auto shape = ReductionShape::of(spec.inputs[0].dimensions(), reduction);
  const OperandCode code = spec.inputs[0].code();
  if (code == OperandCode::kTensorFloat32)
    return reduce_floats(spec, shape, std::numeric_limits<float>::max());
  if (code != OperandCode::kTensorFloat16)
    return with_quant8(code, [&]<class Byte>() { return reduce_bytes<Byte>(spec.code, shape); });
  // Android computes a float16 MEAN in float32, but accumulates other float16 reductions in float16.
  if (spec.code != OperationCode::kMean) spec.accumulation = Precision::kFloat16;
  return via_float32([&](const KernelSpec& wide) { return reduce_floats(wide, shape, kLargestHalf); })(spec);
}

}  // namespace

void add_reduction(KernelMakers& all) {
  using enum OperationCode;
  for (const OperationCode code :
       {kMean, kReduceSum, kReduceProd, kReduceMax, kReduceMin, kReduceAll, kReduceAny})
    all[code] = make_reduction;
}

}  // namespace nnemu::cpu
