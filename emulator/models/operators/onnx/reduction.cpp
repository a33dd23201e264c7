#include "emulator/models/operators/onnx/reduction.h"

#include <algorithm>

#include "emulator/models/operators/onnx/math.h"
#include "runtime/operations/internal/search.h"

namespace nnemu::source::onnx {
namespace {

Integers reduced_axes(const NodeView& node, bool empty_means_all) {
  if (!node.has_input(1) || node.elements(1) == 0) return axes_from(0, empty_means_all ? node.rank(0) : 0);
  Integers axes = node.integers(1);
  for (std::int32_t& axis : axes) axis = as_int(axis_in(node.rank(0), axis));
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  return axes;
}

// Returns x as a matrix whose rows span `axis` and the later axes.
Value as_rows(const Value& x, std::int32_t axis) {
  const std::size_t first = axis_in(x.rank(), axis);
  return x.as({extent(x.shape(), 0, first), extent(x.shape(), first, x.rank())});
}

void infer_normalization(Inference& node, WorkClass kind) {
  node.set_shape(node.shape(0));
  node.set_work(kind, 0, static_cast<double>(node.elements(0)));
}

}  // namespace

void ReduceAxes::infer(Inference& node) const {
  const Integers axes = reduced_axes(node, empty_means_all);
  Dimensions shape = node.shape(0);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    shape = keep_dimensions ? with_size(shape, *axis, 1) : without_axis(shape, *axis);
  }
  node.set_shape(shape);
  node.set_work(WorkClass::kReduction, 0, static_cast<double>(node.elements(0)));
}

void ReduceAxes::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  Value x = math.real(numeric_input(node, emitter, 0));
  // The reductions from kEuclideanNorm onwards take only real numbers.
  if (function >= Reduction::kEuclideanNorm && !is_float(x.code()))
    x = math.cast(x, {OperandCode::kTensorFloat64});
  node.set(math.reduce(function, x, reduced_axes(node, empty_means_all), keep_dimensions));
}

void CumulativeProduct::infer(Inference& node) const { infer_normalization(node, WorkClass::kReduction); }

void CumulativeProduct::lower(const Lowering& node, Emitter& emitter) const {
  node.set(emitter.emit(internal::kCumulative, {node.input(0), internal::parameter(Reduction::kProduct),
                                                Integers{node.integer(1)}, exclusive, reverse}));
}

void FlattenedSoftmax::infer(Inference& node) const { infer_normalization(node, WorkClass::kSoftmax); }

void FlattenedSoftmax::lower(const Lowering& node, Emitter& emitter) const {
  node.set(emitter.emit(internal::kSoftmax, {as_rows(node.input(0), axis), 1, 1.0, logarithm},
                        node.output_type()));
}

void Hardmax::infer(Inference& node) const { infer_normalization(node, WorkClass::kReduction); }

void Hardmax::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = includes_later_axes ? as_rows(node.input(0), axis) : node.input(0);
  const std::size_t searched = includes_later_axes ? 1 : axis_in(x.rank(), axis);
  const Value best = emitter.emit(internal::kArgExtreme,
                                  {x, as_int(searched), /*largest=*/true, /*keep_axis=*/true}, {kI32});
  const Value positions = math.positions(along(searched, x.rank(), x.shape()[searched]));
  node.set(math.cast(math.compare(Comparison::kEqual, positions, best), node.output_type()));
}

void BatchNormalization::infer(Inference& node) const {
  const std::uint32_t channels = node.rank(0) == 1 ? 1 : node.dimension(0, 1);
  for (std::size_t at = 1; at < 5; ++at) {
    if (node.dimension(at, 0) != channels) {
      invalid("input {} has shape {}, but there are {} channels", at, to_string(node.shape(at)), channels);
    }
    node.set_shape(node.shape(at), at);  // Only training has these outputs.
  }
  infer_normalization(node, WorkClass::kElementwise);
}

void BatchNormalization::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  const auto statistic = [&](std::size_t at) {
    // Before opset 9 there may be one for each element of a channel.
    Dimensions shape = node.shape(at);
    shape.resize(x.rank() - 1, 1);
    return math.cast(node.input(at), x.type).as(shape);
  };
  Value mean = statistic(3);
  Value variance = statistic(4);
  if (is_training) {
    Integers axes = axes_from(2, x.rank());
    axes.insert(axes.begin(), 0);
    const auto channel_means = [&](const Value& values) {
      return math.reduce(Reduction::kMean, values, axes, /*keep_axes=*/true).as(mean.shape());
    };
    mean = channel_means(x);
    variance = channel_means(math.unary(UnaryFunction::kSquare, math.subtract(x, mean)));
    const auto update = [&](std::size_t output, const Value& before, const Value& current) {
      if (node.has_output(output))
        node.set(math.add(math.scaled(before, momentum), math.scaled(current, 1 - momentum)), output);
    };
    update(1, statistic(3), mean);
    update(2, statistic(4), variance);
  }
  // With constant statistics, only the last multiplication and addition are left for each run.
  const Value deviation = math.unary(UnaryFunction::kSqrt, math.scaled(variance, 1, epsilon));
  const Value factor = math.divide(statistic(1), deviation);
  const Value offset = math.subtract(statistic(2), math.multiply(mean, factor));
  node.set(math.add(math.multiply(x, factor), offset));
}

void LayerNormalization::infer(Inference& node) const {
  Dimensions statistics = axes_of(node.shape(0), 0, axis_in(node.rank(0), axis));
  statistics.resize(node.rank(0), 1);
  node.set_shape(statistics, 1);
  node.set_shape(statistics, 2);
  infer_normalization(node, WorkClass::kNormalization);
}

void LayerNormalization::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  const auto like_x = [&](std::size_t at) {
    const std::optional<Value> given = node.optional_input(at);
    return or_omitted(given ? math.cast(*given, x.type) : given);
  };
  std::vector<OperandType> types{x.element_type()};
  if (node.has_output(1) || node.has_output(2)) types.resize(3, {kF32});
  const Values results = emitter.emit_many(internal::kNormalize,
                                           {x, like_x(1), like_x(2), axis, epsilon, subtracts_mean}, types);
  node.set(results[0]);
  if (results.size() == 1) return;
  // The kernel gives the mean and then the inverse deviation. RMS normalisation has no output for the mean,
  // so its output 1 is the inverse deviation.
  node.set(results[subtracts_mean ? 1 : 2], 1);
  node.set(results[2], 2);
}

void GroupNormalization::infer(Inference& node) const {
  // This checks that the channels divide evenly into the groups.
  if (groups != 0) exact_quotient(node.dimension(0, 1), groups);
  infer_normalization(node, WorkClass::kNormalization);
}

void GroupNormalization::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::uint32_t channels = node.dimension(0, 1);
  const std::uint32_t count = groups == 0 ? channels : to_size(groups);
  const Value x = math.real(node.input(0))
                      .as({node.dimension(0, 0), count, exact_quotient(channels, count),
                           extent(node.shape(0), 2, node.rank(0))});
  const auto by_group = [&](std::size_t at) {
    return math.cast(node.input(at), x.type)
        .as({count, node.elements(at) == count ? 1 : channels / count, 1});
  };
  node.set(emitter.emit(internal::kNormalize, {x, by_group(1), by_group(2), 2, epsilon, true}));
}

void LpNormalization::infer(Inference& node) const { infer_normalization(node, WorkClass::kNormalization); }

void LpNormalization::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  const Value norm = math.reduce(is_euclidean ? Reduction::kEuclideanNorm : Reduction::kAbsoluteSum, x,
                                 {as_int(axis_in(x.rank(), axis))}, /*keep_axes=*/true);
  // A vector of zeros stays as it is.
  const Value is_zero = math.compare(Comparison::kEqual, norm, scalar_like(norm, 0));
  node.set(math.divide(x, math.select(is_zero, scalar_like(norm, 1), norm)));
}

}  // namespace nnemu::source::onnx
