// Operators that look things up, or place them by index.

#include <algorithm>

#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

Value with_leading_axes_merged(const Value& x, std::size_t count) {
  Dimensions merged(x.shape().begin() + count - 1, x.shape().end());
  merged.front() = extent(x.shape(), 0, count);
  return x.as(merged);
}

// Each batch has its own indices. They are made to count through all the batches of the merged tensor.
Value gather_in_batches(Emitter& graph, const Value& x, std::size_t axis, const Value& indices,
                        std::size_t batch_axes) {
  if (batch_axes > std::min(axis, indices.rank()))
    malformed("it cannot have {} batch dimensions", batch_axes);
  const std::uint32_t batches = extent(x.shape(), 0, batch_axes);
  const std::uint32_t each = extent(indices.shape(), batch_axes, indices.rank());
  const Value lines = positions_in(graph, {batches, extent(x.shape(), batch_axes, axis), 1});
  const Value starts = binary(graph, OperationCode::kMul, lines, x.dimension(axis));
  Dimensions shape(x.shape().begin(), x.shape().begin() + axis);
  shape.insert(shape.end(), indices.shape().begin() + batch_axes, indices.shape().end());
  const Value positions = binary(graph, OperationCode::kAdd, indices.as({batches, 1, each}), starts);
  return gather(graph, with_leading_axes_merged(x, axis + 1), 0, positions.as(shape));
}

void lower_gather(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::GatherOptions>();
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const std::size_t axis = axis_in(x.rank(), options.axis());
  const std::size_t batch_axes =
      options.batch_dims() < 0 ? axis_in(indices.rank(), options.batch_dims()) : options.batch_dims();
  node.set_copied(batch_axes == 0 ? gather(graph, x, axis, indices)
                                  : gather_in_batches(graph, x, axis, indices, batch_axes));
}

// A plain GATHER from the tensor with the indexed axes merged.
void lower_gather_nd(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const std::size_t last = axis_in(indices.rank(), -1);
  const std::size_t axes = indices.dimension(last);
  if (axes == 0 || axes > x.rank() || indices.code() != kI32)
    malformed("its indices do not suit {}", to_string(x.shape()));
  const Values coordinates = split(graph, indices, last, axes);
  Value positions = coordinates.front();
  for (std::size_t axis = 1; axis < axes && positions.elements() != 0; ++axis) {
    positions = binary(graph, OperationCode::kAdd,
                       binary(graph, OperationCode::kMul, positions, x.dimension(axis)), coordinates[axis]);
  }
  node.set_copied(
      gather(graph, with_leading_axes_merged(x, axes), 0, positions.as(without_axis(indices.shape(), last))));
}

void lower_one_hot(const Node& node, Emitter& graph) {
  const Value indices = node.input(0);
  Dimensions shape = indices.shape();
  const std::size_t axis = axis_in(shape.size() + 1, node.options<fb::OneHotOptions>().axis());
  shape.insert(shape.begin() + axis, 1);
  const Value classes = positions_in(graph, with_size(Dimensions(shape.size(), 1), axis, node.integer(1)));
  const Value is_on = binary(graph, OperationCode::kEqual, indices.as(shape), classes, {kB8});
  // TFLite copies the two stored numbers, though converters give each a scale of its own.
  const OperandType result = node.output_type();
  const Value on = relabel(graph, node.input(2), result);
  const Value off = relabel(graph, node.input(3), result);
  node.set(select(graph, is_on, on, off, result));
}

void lower_matrix_diag(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const std::uint32_t size = x.dimension(axis_in(x.rank(), -1));
  const Value rows = positions_in(graph, {size, 1});
  const Value is_diagonal = binary(graph, OperationCode::kEqual, rows, rows.as({size}), {kB8});
  Dimensions column = x.shape();
  column.push_back(1);
  const Value zero = graph.filled(x.element_type(), 0);
  node.set_copied(select(graph, is_diagonal, x.as(column), zero, x.element_type()));
}

// A table whose rows keep their place when its rank has to be lowered.
Value as_table(const Value& values) {
  return values.rank() <= kCarriedRank
             ? values
             : values.as({values.dimension(0), extent(values.shape(), 1, values.rank())});
}

Value as_rows_of(const Value& rows, const Value& values) {
  return rows.as(with_size(values.shape(), axis_in(values.rank(), 0), rows.dimension(0)));
}

void lower_embedding_lookup(const Node& node, Emitter& graph) {
  const Value values = node.output_type().code == kF32 ? real_weights(graph, node.input(1)) : node.input(1);
  node.set_copied(as_rows_of(
      graph.emit(OperationCode::kEmbeddingLookup, {node.input(0), as_table(values)}, values.element_type()),
      values));
}

void lower_hashtable_lookup(const Node& node, Emitter& graph) {
  const Value values = node.input(2);
  const Values found =
      graph.emit_many(OperationCode::kHashtableLookup, {node.input(0), node.input(1), as_table(values)},
                      {values.element_type(), {kQU, {}, 1}});
  node.set_all_copied({as_rows_of(found[0], values), found[1]});
}

void lower_lsh_projection(const Node& node, Emitter& graph) {
  constexpr std::int32_t kDense = 2;
  constexpr std::int32_t kSparse = 3;
  const bool is_dense = node.options<fb::LshProjectionOptions>().kind() == kDense;
  const Value salts = node.input(0);
  const Value x = as_table(node.input(1));
  const std::optional<Value> weights = node.optional_input(2);
  if (weights && !is_dense) no_lowering("NNAPI's sparse projection takes no weights");
  Emitter::Arguments arguments{salts, x, Graph::Omitted{}, is_dense ? kDense : kSparse};
  if (is_dense) arguments[2] = weights ? *weights : graph.filled({salts.code(), {x.dimension(0)}}, 1);
  node.set(graph.emit(OperationCode::kLshProjection, arguments, {kI32}));
}

}  // namespace

Lowerings indexing_lowerings() {
  using enum fb::Code;
  return {{GATHER, lower_gather},
          {GATHER_ND, lower_gather_nd},
          {ONE_HOT, lower_one_hot},
          {MATRIX_DIAG, lower_matrix_diag},
          {EMBEDDING_LOOKUP, lower_embedding_lookup},
          {HASHTABLE_LOOKUP, lower_hashtable_lookup},
          {LSH_PROJECTION, lower_lsh_projection}};
}

}  // namespace nnemu::tflite
