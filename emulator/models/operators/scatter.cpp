#include "emulator/models/operators/scatter.h"

#include <cmath>
#include <limits>
#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/movement.h"

namespace nnemu::source {
namespace {

using ops::internal::ScatterMode;

// The last axis of `indices` holds the coordinates. 8-bit and int16 tensors combine their stored numbers.
Value scatter_into(Emitter& emitter, const Value& initial, const Value& indices, const Value& updates,
                   ScatterMode mode, bool skip_negative = false) {
  return emitter.emit(
      ops::internal::kScatterNd,
      {as_plain(emitter, initial), indices, as_plain(emitter, updates), parameter(mode), skip_negative});
}

// An empty segment keeps this value. For the extremes, TFLite uses finite numbers.
double initial_value(ScatterMode mode) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (mode == ScatterMode::kMinimum) return kLargest;
  if (mode == ScatterMode::kMaximum) return -kLargest;
  return mode == ScatterMode::kMultiply ? 1 : 0;
}

}  // namespace

void ScatterIntoZeros::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  const Dimensions shape = to_shape(node.integers(2));
  const std::size_t indexed = node.dimension(0, -1);
  if (indexed > shape.size() || node.shape(1) != joined(axes_of(node.shape(0), 0, node.rank(0) - 1),
                                                        axes_of(shape, indexed, shape.size()))) {
    invalid("indices of shape {} and updates of shape {} do not suit {}", to_string(node.shape(0)),
            to_string(node.shape(1)), to_string(shape));
  }
  node.set_shape(shape, 0, node.type(1));
}

void ScatterIntoZeros::lower(const Lowering& node, Emitter& emitter) const {
  const Value zeros = emitter.filled(node.output_type().with_dimensions(node.output_shape()), 0);
  node.set_copied(node.elements(1) == 0
                      ? zeros
                      : scatter_into(emitter, zeros, node.input(0), node.input(1), ScatterMode::kAdd));
}

void SparseToDense::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  if (node.rank(0) > 2 || node.elements(1) != (node.rank(0) == 2 ? node.dimension(0, 1) : 1))
    invalid("indices of shape {} do not suit a result of rank {}", to_string(node.shape(0)),
            node.elements(1));
  node.set_shape(to_shape(node.integers(1)), 0, node.type(2));
}

void SparseToDense::lower(const Lowering& node, Emitter& emitter) const {
  const Value background = broadcast_to(emitter, node.input(3).as({}), node.output_shape());
  if (node.elements(0) == 0) {
    node.set_copied(background);
    return;
  }
  const std::uint32_t count = node.rank(0) == 0 ? 1 : node.dimension(0, 0);
  const Value indices = node.input(0).as({count, static_cast<std::uint32_t>(background.rank())});
  node.set_copied(scatter_into(emitter, background, indices, broadcast_to(emitter, node.input(2), {count}),
                               ScatterMode::kReplace));
}

void ReduceSegments::infer(Inference& node) const {
  const std::size_t listed = node.rank(1);
  if (listed > node.rank(0) || axes_of(node.shape(0), 0, listed) != node.shape(1))
    invalid("segments of shape {} do not suit data of shape {}", to_string(node.shape(1)),
            to_string(node.shape(0)));
  const Dimensions slice = axes_of(node.shape(0), listed, node.rank(0));
  node.set_work(WorkClass::kReduction, 0, static_cast<double>(node.elements(0)));
  node.set_shape(
      joined({to_size(static_cast<std::int64_t>(node.elements(1)))}, slice));  // This is an estimate.
  const std::int64_t segments = node.has_input(2)       ? node.integer(2)
                                : node.elements(1) == 0 ? 0
                                                        : std::llround(node.numbers(1).back()) + 1;
  node.set_shape(joined({to_size(segments)}, slice));
}

void ReduceSegments::lower(const Lowering& node, Emitter& emitter) const {
  const Value initial =
      emitter.filled(node.output_type().with_dimensions(node.output_shape()), initial_value(mode));
  if (node.elements(0) == 0) {
    node.set_copied(initial);
    return;
  }
  node.set_copied(scatter_into(emitter, initial, node.input(1).as(joined(node.shape(1), {1})), node.input(0),
                               mode, /*skip_negative=*/true));
}

void SparseEmbeddingLookup::infer(Inference& node) const {
  const std::uint32_t count = node.shape_of_rank(0, 1)[0];
  const std::uint32_t rank = node.shape_of_rank(2, 1)[0];
  if (rank == 0 || node.shape(1) != Dimensions{count, rank} || node.shape(3) != node.shape(0) ||
      node.rank(4) < 2)
    invalid("the shapes of its rows, positions, weights and table do not agree");
  const Dimensions row = without_axis(node.shape(4), 0);
  node.set_partial_copy_work(4);
  node.set_shape(joined(without_axis(to_shape(node.integers(2)), rank - 1), row), 0, ElementType::kFloat32);
}

void SparseEmbeddingLookup::lower(const Lowering& node, Emitter& emitter) const {
  const std::uint32_t count = node.dimension(0, 0);
  if (count == 0) {
    node.set(emitter.filled({kF32, node.output_shape()}, 0));
    return;
  }
  // A leading axis of size 1 gives every sum a coordinate, even if the sparse tensor has only one axis.
  const std::size_t rank = node.dimension(2, 0);
  const Dimensions sums = joined({1}, axes_of(node.output_shape(), 0, rank - 1));
  const Value positions =
      slice_axis(emitter, pad(emitter, node.input(1), {0, 0, 1, 0}), 1, {0, static_cast<std::int64_t>(rank)});
  const auto sum_of = [&](const Value& rows) {
    return scatter_into(emitter, emitter.filled({kF32, joined(sums, {rows.dimension(1)})}, 0), positions,
                        rows, ScatterMode::kAdd);
  };
  const Value weights = node.input(3).as({count, 1});
  const Value rows =
      gather(emitter, node.input(4), 0, node.input(0)).as({count, extent(node.shape(4), 1, node.rank(4))});
  const Value total = sum_of(binary(emitter, OperationCode::kMul, rows, weights));
  if (combiner == Combiner::kSum) {
    node.set(total);
    return;
  }
  const Value divisor = combiner == Combiner::kMean
                            ? sum_of(weights)
                            : unary(emitter, OperationCode::kSqrt,
                                    sum_of(binary(emitter, OperationCode::kMul, weights, weights)));
  const Value is_unused = compare(emitter, OperationCode::kEqual, divisor, 0);
  node.set(binary(emitter, OperationCode::kDiv, total,
                  select(emitter, is_unused, scalar_like(divisor, 1), divisor, {kF32})));
}

}  // namespace nnemu::source
