#include "runtime/operations/internal/reduction.h"
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/functions.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "cpu_ref/normalization/softmax_loop.h"
#include "cpu_ref/reduction/fold_loops.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {
namespace {

using op::Reduction;

// Holds the identity and the combining function of a reduction. The identity is that of the operand's own
// type, which may be narrower than T.
template <class T>
struct Accumulator {
  T identity = 0;
  BinaryOperator<T> step = nullptr;
  FoldLoop<T, T> vector_loop = nullptr;  // It is null if there is no vector loop.

  Accumulator(Reduction reduction, const OperandType& original, Precision precision) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const bool is_extreme = reduction == Reduction::kMinimum || reduction == Reduction::kMaximum;
    if (is_extreme) {
      step = binary_operator<T>(reduction == Reduction::kMinimum ? op::BinaryFunction::kMinimum
                                                                 : op::BinaryFunction::kMaximum);
      identity = limit_of(original, reduction == Reduction::kMinimum ? kInfinity : -kInfinity);
    } else {
      step = binary_operator<T>(reduction == Reduction::kProduct ? op::BinaryFunction::kMultiply
                                                                 : op::BinaryFunction::kAdd);
      identity = reduction == Reduction::kProduct ? 1 : 0;
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (reduction == Reduction::kLogSumExp) {
        identity = -kInfinity;
        step = add_logarithms;
        return;
      }
    }
    if constexpr (std::is_same_v<T, float>)
      choose_float_steps(reduction, is_extreme ? Precision::kFloat32 : precision);
  }

  void fold(const T* input, FoldShape shape, T* totals) const {
    std::fill_n(totals, shape.outer * shape.inner, identity);
    if (vector_loop) return vector_loop(input, shape, totals);
    for (std::size_t i = 0; i < shape.outer; ++i, totals += shape.inner) {
      for (std::size_t row = 0; row < shape.length; ++row, input += shape.inner)
        std::transform(totals, totals + shape.inner, input, totals, step);
    }
  }

 private:
  // Returns the highest or the lowest value of `type`, according to the sign of `infinity`.
  static T limit_of(const OperandType& type, double infinity) {
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(infinity);
    if (type.code == OperandCode::kTensorBool8) return infinity > 0 ? 1 : 0;
    T limit = 0;
    const OperandCode wide = std::is_signed_v<T> ? OperandCode::kTensorInt64 : OperandCode::kTensorUint64;
    element_converter(type, {wide})(Element::of(type, infinity).bytes.data(),
                                    reinterpret_cast<std::byte*>(&limit), 1);
    return limit;
  }

  // Returns log(exp(a) + exp(b)) without overflowing.
  static T add_logarithms(T a, T b) {
    if (std::isinf(a) && a == b) return a;
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  }

  void choose_float_steps(Reduction reduction, Precision precision) {
    if (precision == Precision::kFloat16) {
      step = [](float a, float b) { return round_to_half(a + b); };
      if (reduction == Reduction::kProduct) step = [](float a, float b) { return round_to_half(a * b); };
    } else if (reduction != Reduction::kProduct) {
      vector_loop = vector_fold_loop<float>(reduction == Reduction::kMinimum   ? Fold::kMin
                                            : reduction == Reduction::kMaximum ? Fold::kMax
                                                                               : Fold::kSum);
    }
  }
};

// Returns one fold for each run of neighbouring reduced axes, starting with the innermost. There is at least
// one.
std::vector<FoldShape> plan_folds(const Dimensions& shape, const std::vector<bool>& is_reduced) {
  std::vector<FoldShape> folds;
  std::size_t inner = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (!is_reduced[axis]) {
      inner *= shape[axis];
      continue;
    }
    if (folds.empty() || folds.back().inner != inner) folds.push_back({.inner = inner});
    folds.back().length *= shape[axis];
    folds.back().outer = op::elements_between(shape, 0, axis);
  }
  if (folds.empty()) folds.push_back({.inner = inner});
  return folds;
}

// loop_before() gives the function that is applied to each element before the fold, and loop_after() the one
// that is applied to each total. Each returns null if there is none.
template <class T>
UnaryLoop<T> loop_before(Reduction reduction) {
  if (reduction == Reduction::kAbsoluteSum) return unary_loop<T>({op::UnaryFunction::kAbs});
  if (reduction == Reduction::kSquareSum || reduction == Reduction::kEuclideanNorm)
    return unary_loop<T>({op::UnaryFunction::kSquare});
  return nullptr;
}

template <class T>
UnaryLoop<T> loop_after(Reduction reduction, std::size_t terms) {
  if (reduction == Reduction::kEuclideanNorm) return unary_loop<T>({op::UnaryFunction::kSqrt});
  if (reduction == Reduction::kLogSum) return unary_loop<T>({op::UnaryFunction::kLog});
  if (reduction != Reduction::kMean) return nullptr;
  return [terms, divide = binary_operator<T>(op::BinaryFunction::kDivide)](const T* from, T* to,
                                                                           std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) to[i] = divide(from[i], static_cast<T>(terms));
  };
}

template <class T>
Kernel reducing_kernel(const KernelSpec& spec, Reduction reduction, const Accumulator<T>& accumulator,
                       std::vector<FoldShape> folds) {
  const std::size_t inputs = spec.inputs[0].elements();
  const std::size_t outputs = spec.outputs[0].elements();
  if (inputs == 0) folds = {{.length = 0, .inner = outputs}};
  return [=, before = loop_before<T>(reduction),
          after = loop_after<T>(reduction, inputs / outputs)](const KernelCall& call) {
    const T* values = call.input<T>(0);
    if (before) {
      T* terms = call.scratch.take<T>(inputs);
      before(values, terms, inputs);
      values = terms;
    }
    for (const FoldShape& fold : folds) {
      T* totals = &fold == &folds.back() ? call.output<T>() : call.scratch.take<T>(fold.outer * fold.inner);
      accumulator.fold(values, fold, totals);
      values = totals;
    }
    if (after) after(values, call.output<T>(), outputs);
    return Status();
  };
}

Result<Kernel> make_reduce(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(reduction, op::Arguments(spec).choice<Reduction>(1));
  NNEMU_TRY_VALUE(is_reduced, op::decode_reduced_axes(spec));
  return via_wide_numbers([&](const KernelSpec& wide) {
    return with_wide_number(wide.outputs[0].code, [&]<class T>() {
      return reducing_kernel<T>(wide, reduction, {reduction, spec.outputs[0], spec.accumulation},
                                plan_folds(spec.inputs[0].dimensions(), is_reduced));
    });
  })(spec);
}

template <class T>
Kernel cumulative_kernel(const Accumulator<T>& accumulator, AxisShape shape, bool exclusive, bool reverse) {
  return [=](const KernelCall& call) {
    for (std::size_t line = 0; line < shape.outer * shape.inner; ++line) {
      const std::size_t start = shape.line_start(line);
      T total = accumulator.identity;
      for (std::size_t i = 0; i < shape.length; ++i) {
        const std::size_t at = start + (reverse ? shape.length - 1 - i : i) * shape.inner;
        const T next = accumulator.step(total, call.input<T>(0)[at]);
        call.output<T>()[at] = exclusive ? total : next;
        total = next;
      }
    }
    return Status();
  };
}

Result<Kernel> make_cumulative(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(reduction, arguments.choice<Reduction>(1));
  NNEMU_TRY_VALUE(axis, arguments.axis(2, spec.inputs[0].rank()));
  return via_wide_numbers([&](const KernelSpec& wide) {
    return with_wide_number(wide.outputs[0].code, [&]<class T>() {
      return cumulative_kernel<T>({reduction, spec.outputs[0], spec.accumulation},
                                  AxisShape::of(spec.inputs[0].dimensions(), axis), arguments.flag(3),
                                  arguments.flag(4));
    });
  })(spec);
}

Result<Kernel> make_softmax(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(1, spec.inputs[0].rank()));
  const auto [outer, length, inner] = AxisShape::of(spec.inputs[0].dimensions(), axis);
  return fibre_kernel<float>(
      {outer, length, inner},
      [loop = choose_softmax_loop(), beta = arguments.real(2, 1),
       logarithm = arguments.flag(3)](const Fibres<float>& fibres) { loop(fibres, beta, logarithm); });
}

// Returns a kernel that multiplies output 0 by an optional input, or adds that input to it, in place.
Kernel affine_step(const KernelSpec& spec, std::size_t input, OperationCode code) {
  if (!op::Arguments(spec).has(input)) return [](const KernelCall& /*call*/) { return Status(); };
  const OperandView operands[] = {spec.inputs[0], spec.inputs[input]};
  return [input, kernel = broadcast({code, operands, spec.outputs}, unclamped_float_loop(code))](
             const KernelCall& call) {
    const OperandView views[] = {{call.inputs[0].type, call.outputs[0]}, call.inputs[input]};
    return kernel({views, call.outputs, call.scratch});
  };
}

Result<Kernel> make_normalize(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  const Dimensions& shape = spec.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axis, arguments.axis(3, shape.size()));
  const std::size_t size = op::elements_from(shape, axis);
  if (size == 0) return op_failed("the axes to normalise are empty");
  return [size, rows = op::elements_between(shape, 0, axis), loop = choose_standardize_loop(),
          epsilon = arguments.real(4), subtract_mean = arguments.flag(5),
          scale = affine_step(spec, 1, OperationCode::kMul),
          shift = affine_step(spec, 2, OperationCode::kAdd)](const KernelCall& call) {
    for (std::size_t row = 0; row < rows; ++row) {
      const RowStatistics statistics = loop(call.input<float>(0) + row * size,
                                            call.output<float>() + row * size, size, epsilon, subtract_mean);
      if (call.outputs.size() > 1) call.output<float>(1)[row] = statistics.mean;
      if (call.outputs.size() > 2) call.output<float>(2)[row] = statistics.inverse_deviation;
    }
    NNEMU_TRY(scale(call));
    return shift(call);
  };
}

}  // namespace

void add_reductions(KernelMakers& all) {
  all[op::kReduce] = make_reduce;
  all[op::kCumulative] = make_cumulative;
  all[op::kSoftmax] = via_floats(make_softmax);
  all[op::kNormalize] = via_floats(make_normalize);
}

}  // namespace nnemu::cpu::internal
