// Operators that NNAPI lacks, but whose results are known once shapes are, or when their inputs are constant.

#include <algorithm>
#include <cmath>

#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

// Room for the numbers of a result.
std::vector<double> numbers_for(Emitter& graph, const OperandType& type) {
  check_size(type);
  graph.budget().allocate(type.elements() * sizeof(double));
  return std::vector<double>(type.elements());
}

std::vector<double> constant_numbers(Emitter& graph, const Value& value) {
  if (!value.constant) no_lowering("NNAPI has no such operation, and its input is not constant");
  graph.budget().allocate(value.elements() * sizeof(double));
  return value.numbers();
}

Value shape_constant(const Dimensions& shape) {
  return integers_constant({static_cast<std::uint32_t>(shape.size())}, to_integers(shape));
}

void lower_shape(const Node& node, Emitter& /*graph*/) { node.set(shape_constant(node.input(0).shape())); }

void lower_rank(const Node& node, Emitter& /*graph*/) {
  node.set(integers_constant({}, {static_cast<std::int32_t>(node.input(0).rank())}));
}

void lower_broadcast_args(const Node& node, Emitter& /*graph*/) {
  node.set(shape_constant(broadcast_shape(to_shape(node.integers(0)), to_shape(node.integers(1)))));
}

void lower_zeros_like(const Node& node, Emitter& graph) {
  const OperandType type = node.output_type().with_dimensions(node.input(0).shape());
  node.set(graph.filled(type, type.zero_point));
}

void lower_range(const Node& node, Emitter& graph) {
  const double first = node.input(0).number();
  const double limit = node.input(1).number();
  const double step = node.input(2).number();
  const bool is_float = node.input(0).code() == kF32;
  // TFLite counts and adds in the elements' own precision.
  const auto rounded = [&](double x) { return is_float ? static_cast<float>(x) : x; };
  const double count = std::ceil(rounded(rounded(limit - first) / step));
  const bool ends = count >= 0 && count < kMaxTensorBytes;
  if (!ends) malformed("steps of {} do not lead from {} to {}", step, first, limit);
  const OperandType type = node.input(0).type.with_dimensions({static_cast<std::uint32_t>(count)});
  std::vector<double> numbers = numbers_for(graph, type);
  double next = first;
  for (double& number : numbers) number = std::exchange(next, rounded(next + step));
  node.set(constant_of(type, numbers));
}

void map_constant(const Node& node, Emitter& graph, double (*function)(double)) {
  const Value x = real(graph, node.input(0));
  std::vector<double> numbers = constant_numbers(graph, x);
  std::ranges::transform(numbers, numbers.begin(), function);
  node.set(constant_of(x.type, numbers));
}

void lower_round(const Node& node, Emitter& graph) {
  map_constant(node, graph, [](double x) { return std::nearbyint(x); });
}

void lower_sign(const Node& node, Emitter& graph) {
  map_constant(node, graph, [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); });
}

void lower_cumsum(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::CumsumOptions>();
  const Value x = node.input(0);
  std::vector<double> numbers = constant_numbers(graph, x);
  const Dimensions shape = merged_around(x, node.axis(1, x.rank())).value.shape();
  const std::size_t length = shape[1];
  const std::size_t inner = shape[2];
  for (std::size_t line = 0; line * length < numbers.size(); ++line) {
    double sum = 0;
    for (std::size_t step = 0; step < length; ++step) {
      double& number =
          numbers[(line / inner * length + (options.reverse() ? length - 1 - step : step)) * inner +
                  line % inner];
      const double before = std::exchange(sum, sum + number);
      number = options.exclusive() ? before : sum;
    }
  }
  node.set(constant_of(x.type, numbers));
}

void lower_one_hot(const Node& node, Emitter& graph) {
  const std::vector<double> indices = constant_numbers(graph, node.input(0));
  Dimensions shape = node.input(0).shape();
  const std::size_t axis = axis_in(shape.size() + 1, node.options<fb::OneHotOptions>().axis());
  const std::size_t inner = extent(shape, axis, shape.size());
  const std::uint32_t depth = to_size(node.integer(1));
  shape.insert(shape.begin() + axis, depth);
  const OperandType type = node.output_type().with_dimensions(shape);
  const double on = node.input(2).number();
  const double off = node.input(3).number();
  std::vector<double> numbers = numbers_for(graph, type);
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    numbers[at] = indices[at / inner / depth * inner + at % inner] == static_cast<double>(at / inner % depth)
                      ? on
                      : off;
  }
  node.set(constant_of(type, numbers));
}

// With constant indices it is a plain GATHER from the tensor with the indexed axes merged.
void lower_gather_nd(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const std::vector<double> coordinates = constant_numbers(graph, indices);
  const std::size_t axes = indices.dimension(axis_in(indices.rank(), -1));
  if (axes == 0 || axes > x.rank() || indices.code() != kI32)
    malformed("its indices do not suit {}", to_string(x.shape()));
  Integers positions(coordinates.size() / axes);
  for (std::size_t at = 0; at < coordinates.size(); ++at) {
    const std::uint32_t size = x.dimension(at % axes);
    if (coordinates[at] < 0 || coordinates[at] >= size)
      malformed("index {} is outside a dimension of {}", coordinates[at], size);
    positions[at / axes] = static_cast<std::int32_t>(positions[at / axes] * size + coordinates[at]);
  }
  Dimensions merged(x.shape().begin() + axes - 1, x.shape().end());
  merged.front() = extent(x.shape(), 0, axes);
  node.set_copied(gather(graph, x.as(merged), 0,
                         integers_constant(without_axis(indices.shape(), indices.rank() - 1), positions)));
}

}  // namespace

Lowerings constant_lowerings() {
  using enum fb::Code;
  return {{SHAPE, lower_shape},        {RANK, lower_rank},     {BROADCAST_ARGS, lower_broadcast_args},
          {RANGE, lower_range},        {ROUND, lower_round},   {ZEROS_LIKE, lower_zeros_like},
          {SIGN, lower_sign},          {CUMSUM, lower_cumsum}, {ONE_HOT, lower_one_hot},
          {GATHER_ND, lower_gather_nd}};
}

}  // namespace nnemu::tflite
