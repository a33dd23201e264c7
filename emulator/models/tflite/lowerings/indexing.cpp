// Operators that look things up.

#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

// Each batch has its own indices. They are made to count through all the batches of the merged tensor.
Value gather_in_batches(Emitter& graph, const Value& x, std::size_t axis, const Value& indices) {
  const std::uint32_t batches = extent(x.shape(), 0, axis);
  const auto each = static_cast<std::uint32_t>(indices.elements() / std::max(batches, 1U));
  graph.budget().allocate(batches * sizeof(std::int32_t));
  Integers starts(batches);
  for (std::size_t batch = 0; batch < batches; ++batch)
    starts[batch] = static_cast<std::int32_t>(batch * x.dimension(axis));
  const Value positions = binary(graph, OperationCode::kAdd, indices.as({batches, each}),
                                 integers_constant({batches, 1}, starts));
  Dimensions merged(x.shape().begin() + axis, x.shape().end());
  merged.front() *= batches;
  return gather(graph, x.as(merged), 0, positions.as(indices.shape()));
}

void lower_gather(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::GatherOptions>();
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const std::size_t axis = axis_in(x.rank(), options.axis());
  const std::size_t batch_axes =
      options.batch_dims() < 0 ? axis_in(indices.rank(), options.batch_dims()) : options.batch_dims();
  if (batch_axes != 0 && batch_axes != axis) no_lowering("its batch dimensions do not reach its axis");
  node.set_copied(batch_axes == 0 ? gather(graph, x, axis, indices)
                                  : gather_in_batches(graph, x, axis, indices));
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
          {EMBEDDING_LOOKUP, lower_embedding_lookup},
          {HASHTABLE_LOOKUP, lower_hashtable_lookup},
          {LSH_PROJECTION, lower_lsh_projection}};
}

}  // namespace nnemu::tflite
