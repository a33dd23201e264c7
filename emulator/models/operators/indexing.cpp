#include "emulator/models/operators/indexing.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/indexing.h"

namespace nnemu::source {
namespace {

Value with_leading_axes_merged(const Value& x, std::size_t count) {
  Dimensions merged(x.shape().begin() + count - 1, x.shape().end());
  merged.front() = extent(x.shape(), 0, count);
  return x.as(merged);
}

// Gathers when each batch has its own indices, which NNAPI's GATHER cannot do directly. The axes of x up to
// `axis` are merged into one, and each index is offset by the start of its line in that merged axis.
Value nnapi_gather_in_batches(Emitter& emitter, const Value& x, std::size_t axis, const Value& indices,
                              std::size_t batch_axes) {
  const std::uint32_t batches = extent(x.shape(), 0, batch_axes);
  const std::uint32_t each = extent(indices.shape(), batch_axes, indices.rank());
  const Value lines = positions_in(emitter, {batches, extent(x.shape(), batch_axes, axis), 1});
  const Value starts = binary(emitter, OperationCode::kMul, lines, x.dimension(axis));
  const Dimensions shape =
      joined(axes_of(x.shape(), 0, axis), axes_of(indices.shape(), batch_axes, indices.rank()));
  const Value positions = binary(emitter, OperationCode::kAdd, indices.as({batches, 1, each}), starts);
  return gather(emitter, with_leading_axes_merged(x, axis + 1), 0, positions.as(shape));
}

std::size_t batch_axes_of(const Gather& op, const NodeView& node) {
  return op.batch_dimensions < 0 ? axis_in(node.rank(1), op.batch_dimensions) : op.batch_dimensions;
}

// Returns a matrix that is true on its diagonal.
Value diagonal_mask(Emitter& emitter, std::uint32_t rows, std::uint32_t columns) {
  const Value down = positions_in(emitter, {rows, 1});
  return binary(emitter, OperationCode::kEqual, down,
                rows == columns ? down.as({rows}) : positions_in(emitter, {columns}), {kB8});
}

// Merges all axes but the first if the table's rank is too high for NNAPI, so that row numbers stay valid.
Value as_table(const Value& values) {
  return values.rank() <= kCarriedRank
             ? values
             : values.as({values.dimension(0), extent(values.shape(), 1, values.rank())});
}

// `table` is the number of the argument that holds the table. Argument 0 has one entry for each row to read.
void infer_lookup(Inference& node, std::size_t table) {
  node.set_shape(with_size(node.shape(table), axis_in(node.rank(table), 0), node.shape_of_rank(0, 1)[0]), 0,
                 node.type(table));
  node.set_partial_copy_work(table);
}

}  // namespace

void Gather::infer(Inference& node) const {
  const std::size_t along = axis_in(node.rank(0), axis);
  const std::size_t batch_axes = batch_axes_of(*this, node);
  if (batch_axes > std::min(along, node.rank(1)) ||
      axes_of(node.shape(0), 0, batch_axes) != axes_of(node.shape(1), 0, batch_axes)) {
    invalid("it cannot have {} batch dimensions", batch_axes);
  }
  const Dimensions front =
      joined(axes_of(node.shape(0), 0, along), axes_of(node.shape(1), batch_axes, node.rank(1)));
  node.set_shape(joined(front, axes_of(node.shape(0), along + 1, node.rank(0))));
  node.set_partial_copy_work();
}

void Gather::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  Value indices = node.input(1);
  if (!is_plain_integer(indices.code())) indices = cast(emitter, indices, {kI32});
  const std::size_t along = axis_in(x.rank(), axis);
  const std::size_t batch_axes = batch_axes_of(*this, node);
  if (!emitter.prefers_nnapi()) {
    node.set_copied(emitter.emit(ops::internal::kGather, {x, indices, static_cast<std::int32_t>(along),
                                                          static_cast<std::int32_t>(batch_axes)}));
    return;
  }
  if (allows_negative)
    indices = floored_division(emitter, indices, scalar_like(indices, x.dimension(along))).remainder;
  node.set_copied(batch_axes == 0 ? gather(emitter, x, along, indices)
                                  : nnapi_gather_in_batches(emitter, x, along, indices, batch_axes));
}

void GatherNd::infer(Inference& node) const {
  const std::size_t axes = node.dimension(1, -1);
  if (axes > node.rank(0)) invalid("its indices do not suit {}", to_string(node.shape(0)));
  node.set_shape(
      joined(axes_of(node.shape(1), 0, node.rank(1) - 1), axes_of(node.shape(0), axes, node.rank(0))));
  node.set_partial_copy_work();
}

void GatherNd::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const Value indices =
      is_plain_integer(node.input(1).code()) ? node.input(1) : cast(emitter, node.input(1), {kI32});
  const std::size_t last = indices.rank() - 1;
  const std::size_t axes = indices.dimension(last);
  if (axes == 0) {
    node.set_copied(broadcast_to(emitter, x, node.output_shape()));
  } else if (!emitter.prefers_nnapi()) {
    node.set_copied(emitter.emit(ops::internal::kGatherNd, {x, indices}));
  } else {
    // This is a plain GATHER from the tensor with the indexed axes merged.
    const Values coordinates = split(emitter, indices, last, axes);
    Value positions = coordinates.front();
    for (std::size_t axis = 1; axis < axes; ++axis) {
      positions =
          binary(emitter, OperationCode::kAdd,
                 binary(emitter, OperationCode::kMul, positions, x.dimension(axis)), coordinates[axis]);
    }
    node.set_copied(gather(emitter, with_leading_axes_merged(x, axes), 0,
                           positions.as(without_axis(indices.shape(), last))));
  }
}

void OneHot::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  node.set_shape(with_axis(node.shape(0), axis_in(node.rank(0) + 1, axis), node.integer(1)), 0, node.type(2));
}

void OneHot::lower(const Lowering& node, Emitter& emitter) const {
  const std::size_t along = axis_in(node.rank(0) + 1, axis);
  const Value indices = node.input(0).as(with_axis(node.shape(0), along, 1));
  const Value classes =
      positions_in(emitter, with_size(Dimensions(indices.rank(), 1), along, node.integer(1)));
  const Value is_on =
      binary(emitter, OperationCode::kEqual, indices, cast(emitter, classes, indices.type), {kB8});
  // TFLite copies the two stored numbers, though converters give each a scale of its own.
  const OperandType result = node.output_type();
  const Value on = relabel(emitter, node.input(2), result);
  const Value off = relabel(emitter, node.input(3), result);
  node.set(select(emitter, is_on, on, off, result));
}

void MatrixDiagonal::infer(Inference& node) const {
  node.set_shape(joined(node.shape(0), {node.dimension(0, -1)}));
  node.set_work(WorkClass::kCopy);
}

void MatrixDiagonal::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::uint32_t size = node.dimension(0, -1);
  const Value is_diagonal = diagonal_mask(emitter, size, size);
  node.set_copied(select(emitter, is_diagonal, x.as(joined(x.shape(), {1})),
                         emitter.filled(x.element_type(), 0), x.element_type()));
}

void MatrixSetDiagonal::infer(Inference& node) const {
  const std::uint32_t length = std::min(node.dimension(0, -2), node.dimension(0, -1));
  if (node.shape(1) != joined(axes_of(node.shape(0), 0, node.rank(0) - 2), {length})) {
    invalid("diagonals of shape {} do not suit {}", to_string(node.shape(1)), to_string(node.shape(0)));
  }
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void MatrixSetDiagonal::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::uint32_t rows = node.dimension(0, -2);
  const std::uint32_t columns = node.dimension(0, -1);
  // The diagonal runs along whichever axis is shorter, and broadcasts over the other.
  const Value diagonal = relabel(emitter, node.input(1), x.type)
                             .as(with_axis(node.shape(1), x.rank() - (rows <= columns ? 1 : 2), 1));
  node.set_copied(select(emitter, diagonal_mask(emitter, rows, columns), diagonal, x, x.element_type()));
}

void ReverseSequence::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void ReverseSequence::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(emitter.emit(ops::internal::kReverseSequence,
                               {node.input(0), node.input(1), sequence_axis, batch_axis}));
}

void EmbeddingLookup::infer(Inference& node) const { infer_lookup(node, 1); }

void EmbeddingLookup::lower(const Lowering& node, Emitter& emitter) const {
  const Value table = node.input(1);
  const bool dequantises = node.output_type().code == kF32 && table.code() != kF32;
  if (emitter.prefers_nnapi()) {
    const Value values = dequantises ? real_weights(emitter, table) : table;
    node.set_copied(emitter.emit(OperationCode::kEmbeddingLookup, {node.input(0), as_table(values)},
                                 values.element_type()));
  } else if (dequantises && table.type.channels && table.type.channels->dimension == 0) {
    // Only the rows that are read are dequantised, because a language model's table is very large.
    Value integers = table;
    integers.type = {kQS, table.shape(), 1};
    const std::vector<float>& scales = table.type.channels->scales;
    const Value row_scales{{kF32, with_size(Dimensions(table.rank(), 1), 0, std::ssize(scales))},
                           Constant::of(scales)};
    node.set(binary(emitter, OperationCode::kMul, real(emitter, gather(emitter, integers, 0, node.input(0))),
                    gather(emitter, row_scales, 0, node.input(0))));
  } else if (dequantises && table.code() == kQS) {
    node.set(gather(emitter, table, 0, node.input(0)));
  } else {
    node.set_copied(gather(emitter, dequantises ? real_weights(emitter, table) : table, 0, node.input(0)));
  }
}

void HashtableLookup::infer(Inference& node) const {
  infer_lookup(node, 2);
  node.set_shape(node.shape(0), 1, ElementType::kUint8);
}

void HashtableLookup::lower(const Lowering& node, Emitter& emitter) const {
  const Value values = node.input(2);
  node.set_all_copied(emitter.emit_many(
      OperationCode::kHashtableLookup,
      {cast(emitter, node.input(0), {kI32}), cast(emitter, node.input(1), {kI32}), as_table(values)},
      {values.element_type(), {kQU, {}, 1}}));
}

void LshProjection::infer(Inference& node) const {
  const Dimensions& seeds = node.shape_of_rank(0, 2);
  node.set_shape({is_dense ? seeds[0] * seeds[1] : seeds[0]}, 0, ElementType::kInt32);
  node.set_work(WorkClass::kOther, 0,
                static_cast<double>(node.elements(0)) * static_cast<double>(node.elements(1)));
}

void LshProjection::lower(const Lowering& node, Emitter& emitter) const {
  constexpr std::int32_t kDense = 2;
  constexpr std::int32_t kSparse = 3;
  const Value seeds = node.input(0);
  const Value x = as_table(node.input(1));
  const std::optional<Value> weights = node.optional_input(2);
  const Value all_weights = weights ? *weights : emitter.filled({seeds.code(), {x.dimension(0)}}, 1);
  if (is_dense || !weights) {
    const Emitter::Argument given = is_dense ? Emitter::Argument(all_weights) : Omitted{};
    node.set(
        emitter.emit(OperationCode::kLshProjection, {seeds, x, given, is_dense ? kDense : kSparse}, {kI32}));
    return;
  }
  // NNAPI's sparse form takes no weights, so the bits of the dense form are packed here, with the first
  // highest.
  const std::uint32_t bits = seeds.dimension(1);
  const Value dense =
      emitter.emit(OperationCode::kLshProjection, {seeds, x, all_weights, kDense}, {kI32}).as(seeds.shape());
  // Starting from the number of each hash leaves that number above the packed bits. The sparse form does the
  // same, so that each hash has its own range of results.
  Value packed = positions_in(emitter, {seeds.dimension(0), 1});
  for (const Value& bit : split(emitter, dense, 1, bits)) {
    packed = binary(emitter, OperationCode::kAdd, binary(emitter, OperationCode::kMul, packed, 2), bit);
  }
  node.set(packed);
}

}  // namespace nnemu::source
