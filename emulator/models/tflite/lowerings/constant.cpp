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

// Converters use it to multiply the dimensions of an einsum, such as attention's, when the batch is open.
void lower_segment_product(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const Value ids = node.input(1);
  const std::vector<double> factors = constant_numbers(graph, x);
  const std::vector<double> segments = constant_numbers(graph, ids);
  if (ids.code() != kI32 || ids.rank() > x.rank() ||
      !std::equal(ids.shape().begin(), ids.shape().end(), x.shape().begin()))
    malformed("its segment numbers do not suit {}", to_string(x.shape()));
  Dimensions shape(x.shape().begin() + ids.rank(), x.shape().end());
  const std::size_t row = extent(shape, 0, shape.size());
  shape.insert(shape.begin(), to_size(node.integer(2)));
  const OperandType type = x.type.with_dimensions(shape);
  std::vector<double> products = numbers_for(graph, type);
  std::ranges::fill(products, 1);
  for (std::size_t at = 0; at < factors.size(); ++at) {
    const double segment = segments[at / row];
    if (segment >= shape[0]) malformed("there is no segment {} among {}", segment, shape[0]);
    if (segment >= 0) products[static_cast<std::size_t>(segment) * row + at % row] *= factors[at];
  }
  node.set(constant_of(type, products));
}

}  // namespace

Lowerings constant_lowerings() {
  using enum fb::Code;
  return {{SHAPE, lower_shape},
          {RANK, lower_rank},
          {BROADCAST_ARGS, lower_broadcast_args},
          {RANGE, lower_range},
          {ZEROS_LIKE, lower_zeros_like},
          {UNSORTED_SEGMENT_PROD, lower_segment_product}};
}

}  // namespace nnemu::tflite
