// Operations that pick rows by index or by key.

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops::movement {
namespace {

// Returns the shape of `values` with one axis replaced by the whole shape of `picks`.
Dimensions gathered_shape(const OperandView& values, std::size_t axis, const OperandView& picks) {
  Dimensions shape = values.dimensions();
  shape.insert(shape.erase(shape.begin() + axis), picks.dimensions().begin(), picks.dimensions().end());
  return shape;
}

// Android leaves the output's quantisation as declared.
Status infer_gather(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(along, MovementAxis::decode(operation));
  outputs[0].dimensions = gathered_shape(operation.inputs[0], along.axis, operation.inputs[2]);
  return {};
}

Status infer_embedding_lookup(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& values = operation.inputs[1];
  NNEMU_TRY(require_input_rank(operation, 0, 1));
  if (values.rank() < 2) return op_failed("values has rank {}; it must be at least 2", values.rank());
  return take_elements(values, gathered_shape(values, 0, operation.inputs[0]), outputs[0]);
}

Status infer_hashtable_lookup(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& wanted = operation.inputs[0];
  const OperandView& values = operation.inputs[2];
  NNEMU_TRY(require_input_rank(operation, 0, 1));
  NNEMU_TRY(require_input_shape(operation, 1, {values.dimension(0)}));
  outputs[1] = {.code = kQU, .dimensions = wanted.dimensions(), .scale = 1};
  return take_elements(values, gathered_shape(values, 0, wanted), outputs[0]);
}

}  // namespace

void add_lookups(Definitions& all) {
  all.push_back({.code = OperationCode::kGather,
                 .name = "GATHER",
                 .signatures = {{.types = level3_types(),
                                 .inputs = {tensor("input"), integer("axis"), tensor("indices", kI32)},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_gather});
  all.push_back({.code = OperationCode::kEmbeddingLookup,
                 .name = "EMBEDDING_LOOKUP",
                 .signatures = {{.types = {{kF32, 1}, {kI32, 3}, {kQU, 3}, {kF16, 4}, {kQS, 4}},
                                 .inputs = {tensor("ids", kI32), tensor("values")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_embedding_lookup,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kHashtableLookup,
                 .name = "HASHTABLE_LOOKUP",
                 .signatures = {{.types = {{kF32, 1}, {kI32, 1}, {kQU, 1}},
                                 .inputs = {tensor("wanted", kI32), tensor("keys", kI32), tensor("values")},
                                 .outputs = {tensor("output"), tensor("hits", kQU)}}},
                 .infer = infer_hashtable_lookup,
                 .unusable_operand = ResultCode::kBadData});
}

}  // namespace nnemu::ops::movement
