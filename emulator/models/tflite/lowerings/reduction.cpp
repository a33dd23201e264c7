// Reductions, running sums and ranking.

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

constexpr AxisSetting kReduced = {1};

struct Reduction {
  explicit Reduction(const Node& node)
      : input(node.input(0)), axes(input.rank()), keeps(node.options<fb::ReducerOptions>().keep_dims()) {
    for (const std::int32_t axis : node.integers(1)) {
      if (input.rank() > 0) axes[axis_in(input.rank(), axis)] = kReduced;
    }
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
      const bool is_reduced = axes[axis] == kReduced;
      if (keeps || !is_reduced) shape.push_back(is_reduced ? 1 : input.dimension(axis));
      if (is_reduced) count *= input.dimension(axis);
    }
  }

  Value input;
  AxisSettings axes;
  bool keeps;
  Dimensions shape;         // Of the result.
  std::uint32_t count = 1;  // Of the elements behind each result.
};

Value reduce(Emitter& graph, OperationCode code, const Value& x, const Reduction& reduction) {
  const bool keeps = reduction.keeps || x.rank() > kCarriedRank;
  const auto apply = [&](const Value& part, const AxisSettings& settings) {
    Integers axes;
    for (std::size_t axis = 0; axis < settings.size(); ++axis) {
      if (settings[axis] == kReduced) axes.push_back(static_cast<std::int32_t>(axis));
    }
    return graph.emit(code, {part, axes, code == kMean ? Emitter::Argument(keeps ? 1 : 0) : keeps});
  };
  return along_axes(x, reduction.axes, apply).as(reduction.shape);
}

// NNAPI reduces no integers, and floats would lose digits. So each axis is folded in half until one is left.
Value reduce_integers(Emitter& graph, OperationCode code, const Reduction& reduction) {
  const OperationCode combine = code == kReduceProd  ? kMul
                                : code == kReduceMax ? kMaximum
                                : code == kReduceMin ? kMinimum
                                                     : kAdd;
  Value x = reduction.input;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (reduction.axes[axis] != kReduced) continue;
    if (x.dimension(axis) == 0) no_lowering("NNAPI cannot reduce an empty tensor");
    Values odd_ones;
    while (x.dimension(axis) > 1) {
      const std::int64_t half = x.dimension(axis) / 2;
      if (x.dimension(axis) % 2 != 0) odd_ones.push_back(slice_axis(graph, x, axis, {2 * half, 1}));
      const Value front = slice_axis(graph, x, axis, {0, half});
      x = binary(graph, combine, front, slice_axis(graph, x, axis, {half, half}));
    }
    for (const Value& odd : odd_ones) x = binary(graph, combine, x, odd);
  }
  x = x.as(reduction.shape);
  return code == kMean ? truncated_quotient(graph, x, scalar_like(x, reduction.count)) : x;
}

// NNAPI's 8-bit MEAN truncates at the input's scale, which can be many steps of the output's. A depthwise
// convolution with equal weights rounds at the output's scale as TFLite does, and stays in 8 bits.
Value quantised_image_mean(Emitter& graph, const Reduction& reduction, const OperandType& result) {
  const Value& x = reduction.input;
  const float weight = 1.0F / static_cast<float>(reduction.count);
  const Value filter = graph.filled({x.code(), with_size(x.shape(), 0, 1), weight}, 1);
  const Value bias = graph.filled({kI32, {x.dimension(3)}, x.type.scale * weight}, 0);
  return graph.emit(kDepthwiseConv2D, {x, filter, bias, scheme_of(fb::Padding::VALID), 1, 1, 1, 0}, result)
      .as(reduction.shape);
}

void lower_reduction(const Node& node, Emitter& graph) {
  const Reduction reduction(node);
  const Value& x = reduction.input;
  const OperationCode code = node.operation();
  if (x.code() == kI32) {
    node.set(reduce_integers(graph, code, reduction));
  } else if (code == kMean && x.is_quant8() && reduction.axes == AxisSettings{{}, kReduced, kReduced, {}}) {
    node.set(quantised_image_mean(graph, reduction, node.output_type()));
  } else {
    node.set(reduce(graph, code, code == kReduceMax || code == kReduceMin ? x : real(graph, x), reduction));
  }
}

// Each round adds the sum from twice as far back. A zero before the line stands for all that lies beyond it.
void lower_cumsum(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::CumsumOptions>();
  const Value x = real(graph, node.input(0));
  const Value lines = merged_around(x, node.axis(1, x.rank())).value;
  const std::uint32_t length = lines.dimension(1);
  const std::int32_t before = options.reverse() ? 0 : 1;
  Value sums = pad(graph, lines, {0, 0, before, 1 - before, 0, 0});
  const Value positions = positions_in(graph, {length + 1});
  for (std::uint32_t reach = 1; reach < length; reach *= 2) {
    const Value sources = options.reverse()
                              ? binary(graph, kMinimum, binary(graph, kAdd, positions, reach), length)
                              : binary(graph, kMaximum, binary(graph, kSub, positions, reach), 0);
    sums = binary(graph, kAdd, sums, gather(graph, sums, 1, sources));
  }
  node.set(slice_axis(graph, sums, 1, {options.exclusive() ? 1 - before : before, length}).as(x.shape()));
}

void lower_arg_extreme(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const std::size_t axis = node.axis(1, x.rank());
  const AxisView view = view_around(x.code() == kB8 ? graph.to_numbers(x) : x, axis);
  node.set(graph.emit(node.operation(), {view.value, view.axis}, {kI32}).as(without_axis(x.shape(), axis)));
}

// Among equal values TFLite prefers the first and NNAPI the last, so NNAPI is shown each row backwards.
void lower_top_k(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const std::size_t axis = axis_in(x.rank(), -1);
  const std::int64_t size = x.dimension(axis);
  const Dimensions shape = with_size(x.shape(), axis, node.integer(1));
  const Value backwards = slice_axis(graph, x, axis, {size - 1, size, -1});
  const Values top = graph.emit_many(kTopkV2, {backwards, node.integer(1)}, {x.element_type(), {kI32}});
  node.set_copied(top[0].as(shape), 0);
  node.set(binary(graph, kSub, scalar_like(top[1], static_cast<double>(size - 1)), top[1]).as(shape), 1);
}

}  // namespace

Lowerings reduction_lowerings() {
  using enum fb::Code;
  return {{MEAN, lower_reduction, kMean},
          {SUM, lower_reduction, kReduceSum},
          {REDUCE_PROD, lower_reduction, kReduceProd},
          {REDUCE_MAX, lower_reduction, kReduceMax},
          {REDUCE_MIN, lower_reduction, kReduceMin},
          {REDUCE_ANY, lower_reduction, kReduceAny},
          {REDUCE_ALL, lower_reduction, kReduceAll},
          {CUMSUM, lower_cumsum},
          {ARG_MAX, lower_arg_extreme, kArgmax},
          {ARG_MIN, lower_arg_extreme, kArgmin},
          {TOPK_V2, lower_top_k}};
}

}  // namespace nnemu::tflite
