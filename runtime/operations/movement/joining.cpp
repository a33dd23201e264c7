// Operations that concatenate, stack or split tensors along an axis.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops::movement {
namespace {

FeatureLevel concatenation_level(const OperationView& operation) {
  const bool requantizes = std::ranges::any_of(operation.inputs, [&](const OperandView& input) {
    return input.code() == kQU && !input.type->same_elements(operation.outputs[0]);
  });
  return requantizes ? FeatureLevel::k3 : FeatureLevel::k1;
}

Status infer_concatenation(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(along, MovementAxis::decode(operation));
  Dimensions shape = operation.inputs[0].dimensions();
  std::int64_t total = 0;
  for (std::size_t index = 0; index + 1 < operation.inputs.size(); ++index) {
    const Dimensions& part = operation.inputs[index].dimensions();
    if (part.size() == shape.size()) shape[along.axis] = part[along.axis];
    if (part != shape) {
      return op_failed("input {} has shape {} and input 0 has {}; they may differ only along axis {}", index,
                       to_string(part), to_string(operation.inputs[0].dimensions()), along.axis);
    }
    total += part[along.axis];
  }
  NNEMU_TRY_VALUE(size, to_dimension(total));
  shape[along.axis] = size;
  outputs[0].dimensions = std::move(shape);
  return {};
}

Status check_pack(const OperationView& operation) {
  const std::size_t output_rank = operation.outputs[0].rank();
  // This is the rank that every packed tensor must have, or 0 while it is not known.
  std::size_t rank = output_rank > 1 ? output_rank - 1 : 0;
  for (std::size_t index = 1; index < operation.inputs.size(); ++index) {
    const OperandView& input = operation.inputs[index];
    if (is_quantized(input.code())) NNEMU_TRY(check_same_quantization(operation, index));
    if (rank == 0) rank = input.rank();
    if (input.rank() != 0 && input.rank() != rank)
      return bad_data("input {} has rank {}; the other operands require {}", index, input.rank(), rank);
  }
  return {};
}

Status infer_pack(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(along, MovementAxis::decode(operation));
  Dimensions shape = operation.inputs[1].dimensions();
  for (std::size_t index = 2; index < operation.inputs.size(); ++index)
    NNEMU_TRY(require_input_shape(operation, index, shape));
  shape.insert(shape.begin() + along.axis, operation.inputs.size() - 1);
  return take_elements(operation.inputs[1], std::move(shape), outputs[0]);
}

Status infer_split(const OperationView& operation, std::span<OperandType> outputs) {
  const std::int32_t parts = operation.inputs[2].integer();
  if (parts != std::ssize(outputs))
    return bad_data("parts is {}, but there are {} outputs", parts, outputs.size());
  NNEMU_TRY_VALUE(along, MovementAxis::decode(operation));
  Dimensions shape = operation.inputs[0].dimensions();
  if (shape[along.axis] % parts != 0)
    return op_failed("axis {} has size {}, which {} parts do not divide", along.axis, shape[along.axis],
                     parts);
  shape[along.axis] /= parts;
  for (OperandType& output : outputs) NNEMU_TRY(take_elements(operation.inputs[0], shape, output));
  return {};
}

}  // namespace

void add_joining(Definitions& all) {
  all.push_back({.code = OperationCode::kConcatenation,
                 .name = "CONCATENATION",
                 .signatures = {{.types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}},
                                 .inputs = {tensor("input").max_rank(kMaxRank).repeated(), integer("axis")},
                                 .outputs = {tensor("output")}}},
                 .level = concatenation_level,
                 .infer = infer_concatenation,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kPack,
                 .name = "PACK",
                 .signatures = {{.types = all_types_at(6),
                                 .inputs = {integer("axis"), tensor("input").repeated()},
                                 .outputs = {tensor("output")}}},
                 .check = check_pack,
                 .infer = infer_pack});
  all.push_back({.code = OperationCode::kSplit,
                 .name = "SPLIT",
                 .signatures = {{.types = level3_types(),
                                 .inputs = {tensor("input"), integer("axis"), integer("parts")},
                                 .outputs = {tensor("output").repeated()}}},
                 .infer = infer_split,
                 .unusable_operand = ResultCode::kBadData});
}

}  // namespace nnemu::ops::movement
