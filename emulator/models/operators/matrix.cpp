#include "emulator/models/operators/matrix.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/operators/weights.h"
#include "emulator/models/operators/window.h"
#include "runtime/operations/internal/linear_algebra.h"

namespace nnemu::source {
namespace {

using enum OperationCode;

// Returns [rows, units].
Value dense_layer(Emitter& emitter, const WeightedOperands& operands, std::int32_t activation) {
  const Value& x = operands.x;
  const Value& weights = operands.weights;
  const std::uint32_t units = weights.dimension(0);
  const std::uint32_t depth = weights.dimension(1);
  const auto rows = static_cast<std::uint32_t>(x.elements() / std::max(depth, 1U));
  const Value flat = x.as({rows, depth});
  const Value bias = operands.bias_or_zeros(emitter, units);
  if (!emitter.suits_nnapi(flat)) {
    const Value product =
        emitter.emit(ops::internal::kMatMul,
                     {flat, weights, /*transpose_a=*/false, /*transpose_b=*/true, bias}, operands.result);
    return clamp_as_fused(emitter, product, activation);
  }
  if (weights.code() != kPerChannel)
    return emitter.emit(kFullyConnected, {x.rank() < 2 ? flat : x, weights, bias, activation},
                        operands.result);
  // Only NNAPI's convolutions take per-channel weights.
  Emitter::Arguments arguments{x.as({rows, 1, 1, depth}), weights.as({units, 1, 1, depth}), bias};
  std::ranges::copy(nnapi_window({}, {{}, {}}), std::back_inserter(arguments));
  arguments.emplace_back(activation);
  return emitter.emit(kConv2D, arguments, operands.result).as({rows, units});
}

// TFLite's fastest 8-bit kernel stores blocks of 4 rows by 16 columns, with the top bit of each byte flipped.
Value unshuffled(Emitter& emitter, Value weights) {
  constexpr std::uint32_t kRows = 4;
  constexpr std::uint32_t kColumns = 16;
  const Dimensions shape = weights.shape();
  if (!weights.constant || weights.code() != kQU) unsupported("its shuffled weights are not uint8 constants");
  weights.type = {kQS, shape, weights.type.scale};
  return transpose(emitter, weights.as({shape[0] / kRows, shape[1] / kColumns, kRows, kColumns}),
                   {0, 2, 1, 3})
      .as(shape);
}

// The shapes of a matrix product, with a vector taken as a matrix of one row or one column.
struct ProductShapes {
  ProductShapes(const MatrixProduct& op, const NodeView& node) : a(node.shape(0)), b(node.shape(1)) {
    if (a.empty() || b.empty()) invalid("it cannot multiply scalars");
    if (a.size() == 1) a = with_axis(a, op.transpose_a ? 1 : 0, 1);
    if (b.size() == 1) b = with_axis(b, op.transpose_b ? 0 : 1, 1);
    batch = broadcast_shape(axes_of(a, 0, a.size() - 2), axes_of(b, 0, b.size() - 2));
    rows = a[a.size() - (op.transpose_a ? 1 : 2)];
    depth = a[a.size() - (op.transpose_a ? 2 : 1)];
    columns = b[b.size() - (op.transpose_b ? 2 : 1)];
    if (depth != b[b.size() - (op.transpose_b ? 1 : 2)])
      invalid("shapes {} and {} cannot be multiplied", to_string(a), to_string(b));
  }

  Dimensions with_whole_batch(const Dimensions& matrices) const {
    return joined(batch, axes_of(matrices, matrices.size() - 2, matrices.size()));
  }

  Dimensions a;
  Dimensions b;
  Dimensions batch;
  std::uint32_t rows = 0;
  std::uint32_t depth = 0;
  std::uint32_t columns = 0;
};

Value integer_matrix(Emitter& emitter, const Value& matrices, bool is_transposed) {
  Integers permutation(matrices.rank());
  std::iota(permutation.begin(), permutation.end(), 0);
  if (is_transposed) std::reverse(permutation.end() - 2, permutation.end());
  return as_plain(emitter, transpose(emitter, matrices, permutation));
}

Value zero_point_of(const Value& x) {
  return constant_of(plain_type(x.type), {{static_cast<double>(x.type.zero_point)}});
}

}  // namespace

void FullyConnected::infer(Inference& node) const {
  const Dimensions& weights = node.shape_of_rank(1, 2);
  const std::uint32_t units = weights[0];
  const std::uint32_t depth = weights[1];
  if (depth == 0 || node.elements(0) % depth != 0 || (keep_dimensions && node.dimension(0, -1) != depth)) {
    invalid("weights of shape {} do not suit an input of {}", to_string(weights), to_string(node.shape(0)));
  }
  const auto rows = static_cast<std::uint32_t>(node.elements(0) / depth);
  node.set_shape(keep_dimensions ? with_size(node.shape(0), node.rank(0) - 1, units)
                                 : Dimensions{rows, units});
  // The kernel for shuffled weights has a second output, which is its scratch space.
  if (has_shuffled_weights) node.set_shape(node.shape(0), 1);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(rows) * units * depth);
}

void FullyConnected::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  WeightedOperands operands(node, emitter, x,
                            !has_shuffled_weights && emitter.suits_nnapi(x.as(carried_shape(x.shape()))));
  if (has_shuffled_weights) {
    operands.weights = real(emitter, unshuffled(emitter, node.input(1)));
    if (node.has_output(1)) node.set(emitter.filled(node.output_type(1).with_dimensions(x.shape()), 0), 1);
  }
  node.set(after_fused(emitter, dense_layer(emitter, operands, fused_code(activation)), activation));
}

void MatrixProduct::infer(Inference& node) const {
  const ProductShapes shapes(*this, node);
  Dimensions shape = shapes.batch;
  if (node.rank(0) > 1) shape.push_back(shapes.rows);
  if (node.rank(1) > 1) shape.push_back(shapes.columns);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(element_count(shape)) * shapes.depth);
  node.set_shape(std::move(shape));
}

void MatrixProduct::lower(const Lowering& node, Emitter& emitter) const {
  const ProductShapes shapes(*this, node);
  const Value x = node.input(0).as(shapes.a);
  // With an int32 output, the result is the sums of the integer products, and no scale is applied.
  if (x.code() == kQS && node.output_type().code == kI32) {
    node.set(emitter.emit(ops::internal::kIntegerMatMul,
                          {integer_matrix(emitter, x, transpose_a),
                           integer_matrix(emitter, node.input(1).as(shapes.b), transpose_b), zero_point_of(x),
                           zero_point_of(node.input(1))},
                          {kI32}));
    return;
  }
  const bool is_dense_layer = node.is_known(1) && shapes.b.size() == 2 && !transpose_a;
  const bool has_integer_kernel = is_dense_layer || (x.code() == kQS && node.input(1).code() == kQS);
  WeightedOperands operands(node, emitter, x, has_integer_kernel && emitter.suits_nnapi(x));
  const Value& a = operands.x;
  const Value b = operands.weights.as(shapes.b);
  // Only the dense layer adds a bias. It also takes weights that were too large to convert in advance.
  if ((b.constant || operands.bias) && b.rank() == 2 && !transpose_a && !is_plain_integer(a.code())) {
    operands.weights = transpose_b ? b : transpose(emitter, b, {1, 0});
    node.set(dense_layer(emitter, operands, 0));
    return;
  }
  const Dimensions whole_a = shapes.with_whole_batch(shapes.a);
  const Dimensions whole_b = shapes.with_whole_batch(shapes.b);
  const bool broadcasts = whole_a != shapes.a || whole_b != shapes.b;
  if (emitter.prefers_nnapi() || (emitter.suits_nnapi(a) && !broadcasts)) {
    node.set(emitter.emit(
        kBatchMatmul,
        {broadcast_to(emitter, a, whole_a), broadcast_to(emitter, b, whole_b), transpose_a, transpose_b},
        operands.result));
  } else {
    node.set(emitter.emit(ops::internal::kMatMul, {a, b, transpose_a, transpose_b}, operands.result));
  }
}

}  // namespace nnemu::source
