#include "emulator/models/operators/reduction.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/window.h"
#include "runtime/operations/internal/reduction.h"
#include "runtime/operations/internal/search.h"

namespace nnemu::source {
namespace {

using enum OperationCode;

constexpr AxisSetting kReduced = {1};

struct ReducedAxes {
  ReducedAxes(const NodeView& node, bool keep_dimensions)
      : settings(node.rank(0), node.has_input(1) ? AxisSetting{} : kReduced), keeps(keep_dimensions) {
    const Dimensions& input = node.shape(0);
    for (const std::int32_t axis : node.has_input(1) ? node.integers(1) : Integers{}) {
      if (!input.empty()) settings[axis_in(input.size(), axis)] = kReduced;
    }
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
      const bool is_reduced = settings[axis] == kReduced;
      if (keeps || !is_reduced) shape.push_back(is_reduced ? 1 : input[axis]);
      if (is_reduced) count *= input[axis];
    }
  }

  AxisSettings settings;
  bool keeps;
  Dimensions shape;         // The shape of the result.
  std::uint32_t count = 1;  // The number of elements reduced into each result.
};

Integers reduced_among(const AxisSettings& settings) {
  Integers axes;
  for (std::size_t axis = 0; axis < settings.size(); ++axis) {
    if (settings[axis] == kReduced) axes.push_back(static_cast<std::int32_t>(axis));
  }
  return axes;
}

struct ReductionForms {
  OperationCode nnapi;
  // This combines two partial results, where a reduction of integers is built from element-wise operations.
  OperationCode combine;
  ops::internal::Reduction internal;
  // The result of reducing no elements.
  double empty_result;
};

ReductionForms forms_of(Reduce::Function function) {
  using Internal = ops::internal::Reduction;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // The rows are in the order of Reduce::Function.
  constexpr ReductionForms kForms[] = {
      {kMean, kAdd, Internal::kMean, 0},
      {kReduceSum, kAdd, Internal::kSum, 0},
      {kReduceProd, kMul, Internal::kProduct, 1},
      {kReduceMax, kMaximum, Internal::kMaximum, -kInfinity},
      {kReduceMin, kMinimum, Internal::kMinimum, kInfinity},
      {kReduceAny, kLogicalOr, Internal::kMaximum, 0},
      {kReduceAll, kLogicalAnd, Internal::kMinimum, 1},
  };
  return kForms[static_cast<std::size_t>(function)];
}

// NNAPI's MEAN takes `keep_dims` as an int32, whereas its other reductions take a bool.
Value nnapi_reduce(Emitter& emitter, OperationCode code, const Value& x, const ReducedAxes& axes) {
  const bool keeps = axes.keeps || x.rank() > kCarriedRank;
  return along_axes(x, axes.settings, [&](const Value& part, const AxisSettings& settings) {
    return emitter.emit(
        code, {part, reduced_among(settings), code == kMean ? Emitter::Argument(keeps ? 1 : 0) : keeps});
  });
}

// NNAPI reduces no integers, and floats would lose digits. So each axis is folded in half until one is left.
Value nnapi_reduce_integers(Emitter& emitter, const ReductionForms& forms, Value x, const ReducedAxes& axes) {
  for (const std::int32_t axis : reduced_among(axes.settings)) {
    Values leftovers;
    while (x.dimension(axis) > 1) {
      const std::int64_t half = x.dimension(axis) / 2;
      if (x.dimension(axis) % 2 != 0) leftovers.push_back(slice_axis(emitter, x, axis, {2 * half, 1}));
      const Value front = slice_axis(emitter, x, axis, {0, half});
      x = binary(emitter, forms.combine, front, slice_axis(emitter, x, axis, {half, half}));
    }
    for (const Value& odd : leftovers) x = binary(emitter, forms.combine, x, odd);
  }
  x = x.as(axes.shape);
  return forms.nnapi == kMean ? truncated_quotient(emitter, x, scalar_like(x, axes.count)) : x;
}

// NNAPI's 8-bit MEAN truncates at the input's scale, which can be many steps of the output's. A depthwise
// convolution with equal weights rounds at the output's scale as TFLite does, and stays in 8 bits.
Value quantised_image_mean(Emitter& emitter, const Value& x, std::uint32_t count, const OperandType& result) {
  const float weight = 1.0F / static_cast<float>(count);
  Emitter::Arguments arguments{x, emitter.filled({x.code(), with_size(x.shape(), 0, 1), weight}, 1),
                               emitter.filled({kI32, {x.dimension(3)}, x.type.scale * weight}, 0)};
  std::ranges::copy(nnapi_window({}, {{}, {}}), std::back_inserter(arguments));
  // These are the depth multiplier and the code for no activation.
  arguments.insert(arguments.end(), {1, 0});
  return emitter.emit(kDepthwiseConv2D, arguments, result);
}

// Computes a parallel prefix sum along axis 1 of a rank-3 tensor: each iteration adds the partial sum from
// twice as far back. Positions before the start of the line read a zero that is padded there. For a reverse
// sum, the zero is padded at the end instead.
Value nnapi_cumulative_sum(Emitter& emitter, const CumulativeSum& op, const Value& lines) {
  const std::uint32_t length = lines.dimension(1);
  const std::int32_t before = op.reverse ? 0 : 1;
  Value sums = pad(emitter, lines, {0, 0, before, 1 - before, 0, 0});
  const Value positions = positions_in(emitter, {length + 1});
  for (std::uint32_t reach = 1; reach < length; reach *= 2) {
    const Value sources = op.reverse
                              ? binary(emitter, kMinimum, binary(emitter, kAdd, positions, reach), length)
                              : binary(emitter, kMaximum, binary(emitter, kSub, positions, reach), 0);
    sums = binary(emitter, kAdd, sums, gather(emitter, sums, 1, sources));
  }
  return slice_axis(emitter, sums, 1, {op.exclusive ? 1 - before : before, length});
}

// Returns the type in which an internal operation should give indices for that output.
OperandType index_type(const Lowering& node, std::size_t output) {
  return {node.has_output(output) && node.output_type(output).code == kI64 ? kI64 : kI32};
}

void set_visiting_work(Inference& node, WorkClass kind) {
  node.set_work(kind, 0, static_cast<double>(node.elements(0)));
}

}  // namespace

void Reduce::infer(Inference& node) const {
  set_visiting_work(node, WorkClass::kReduction);
  node.set_shape(ReducedAxes(node, keep_dimensions).shape);
}

void Reduce::lower(const Lowering& node, Emitter& emitter) const {
  const ReducedAxes axes(node, keep_dimensions);
  const ReductionForms forms = forms_of(function);
  const Value x = node.input(0);
  const OperandType result = node.output_type();
  const bool selects = function == Function::kMax || function == Function::kMin;
  if (x.elements() == 0) {
    const double stored = result.code == kB8 ? (forms.empty_result > 0 ? 1 : 0) : forms.empty_result;
    node.set(emitter.filled(
        (is_quantized(result.code) ? OperandType{kF32} : result).with_dimensions(axes.shape), stored));
  } else if (reduced_among(axes.settings).empty()) {
    node.set(x);
  } else if (!emitter.suits_nnapi(x) || (selects && !emitter.prefers_nnapi())) {
    node.set(emitter.emit(ops::internal::kReduce,
                          {x, ops::internal::parameter(forms.internal), reduced_among(axes.settings)},
                          result));
  } else if (x.code() == kI32) {
    node.set(nnapi_reduce_integers(emitter, forms, x, axes));
  } else if (function == Function::kMean && x.is_quant8() &&
             axes.settings == AxisSettings{{}, kReduced, kReduced, {}}) {
    node.set(quantised_image_mean(emitter, x, axes.count, result));
  } else {
    node.set(nnapi_reduce(emitter, forms.nnapi, selects ? x : real(emitter, x), axes).as(axes.shape));
  }
}

void CumulativeSum::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kReduction);
}

void CumulativeSum::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = real(emitter, node.input(0));
  const std::size_t axis = node.axis(1, x.rank());
  if (emitter.prefers_nnapi()) {
    node.set(nnapi_cumulative_sum(emitter, *this, merged_around(x, axis).value));
    return;
  }
  node.set(emitter.emit(ops::internal::kCumulative,
                        {x, ops::internal::parameter(ops::internal::Reduction::kSum),
                         Integers{static_cast<std::int32_t>(axis)}, exclusive, reverse}));
}

void ArgExtreme::infer(Inference& node) const {
  set_visiting_work(node, WorkClass::kReduction);
  const std::size_t axis = node.axis(1, node.rank(0));
  node.set_shape(keep_dimensions ? with_size(node.shape(0), axis, 1) : without_axis(node.shape(0), axis), 0,
                 ElementType::kInt64);
}

void ArgExtreme::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0).code() == kB8 ? emitter.to_numbers(node.input(0)) : node.input(0);
  const AxisView view = view_around(x, node.axis(1, x.rank()));
  if (emitter.prefers_nnapi() && !prefers_last) {
    node.set(emitter.emit(is_max ? kArgmax : kArgmin, {view.value, view.axis}, {kI32}));
  } else {
    node.set(emitter.emit(ops::internal::kArgExtreme,
                          {view.value, view.axis, is_max, /*keep_axis=*/false, prefers_last},
                          index_type(node, 0)));
  }
}

void TopK::infer(Inference& node) const {
  set_visiting_work(node, WorkClass::kOther);
  const std::size_t along = axis_in(node.rank(0), axis);
  // If k is not known until run time, the estimate is that it takes all the elements.
  const std::int64_t count = node.is_known(1) ? node.integer(1) : std::int64_t{node.shape(0)[along]};
  if (count > node.shape(0)[along])
    invalid("it cannot take {} elements from shape {}", count, to_string(node.shape(0)));
  node.set_shape(with_size(node.shape(0), along, count), 0);
  node.set_shape(with_size(node.shape(0), along, count), 1, ElementType::kInt64);
  if (!node.is_known(1)) throw NeedsRunTimeValues();
}

void TopK::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::size_t along = axis_in(x.rank(), axis);
  const std::int32_t count = node.integer(1);
  Values top;
  if (emitter.prefers_nnapi() && largest && along + 1 == x.rank()) {
    // Among equal values TFLite prefers the first and NNAPI the last, so NNAPI is given each row backwards.
    const std::int64_t size = x.dimension(along);
    top = emitter.emit_many(kTopkV2, {slice_axis(emitter, x, along, {size - 1, size, -1}), count},
                            {x.element_type(), {kI32}});
    top[1] = binary(emitter, kSub, scalar_like(top[1], static_cast<double>(size - 1)), top[1]);
  } else {
    top = emitter.emit_many(ops::internal::kTopK,
                            {x, Integers{count}, static_cast<std::int32_t>(along), largest},
                            {x.element_type(), index_type(node, 1)});
  }
  node.set_copied(top[0], 0);
  node.set(top[1], 1);
}

}  // namespace nnemu::source
