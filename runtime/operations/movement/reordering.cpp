// Operations that reorder or repeat the elements of one tensor.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops {

Result<TransposeParameters> TransposeParameters::decode(const OperationView& operation) {
  const auto rank = static_cast<std::uint32_t>(operation.inputs[0].rank());
  if (operation.inputs[1].omitted) {
    if (rank != 2) return op_failed("permutation may be omitted only for rank 2, not {}", rank);
    return TransposeParameters{{1, 0}};
  }
  NNEMU_TRY(require_input_shape(operation, 1, {rank}));
  const std::vector<std::int32_t> axes = operation.inputs[1].integers();
  for (std::int32_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end())
      return op_failed("permutation lacks {}; it must hold each of 0 to {} once", axis, rank - 1);
  }
  return TransposeParameters{{axes.begin(), axes.end()}};
}

namespace movement {
namespace {

Status infer_transpose(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, TransposeParameters::decode(operation));
  Dimensions shape;
  for (const std::size_t axis : parameters.permutation) shape.push_back(operation.inputs[0].dimension(axis));
  return take_elements(operation.inputs[0], std::move(shape), outputs[0]);
}

Status check_reverse(const OperationView& operation) {
  const Dimensions& axis_shape = operation.inputs[1].dimensions();
  if (!merge_dimensions(axis_shape, {1}))
    return bad_data("axis has shape {}; it must be [1]", to_string(axis_shape));
  return check_output_like_input(operation);
}

Status infer_reverse(const OperationView& operation, std::span<OperandType> outputs) {
  const std::size_t rank = operation.inputs[0].rank();
  if (rank > 8) return op_failed("input has rank {}; the most allowed is 8", rank);
  NNEMU_TRY(MovementAxis::decode(operation));
  return take_elements(operation.inputs[0], operation.inputs[0].dimensions(), outputs[0]);
}

Status infer_channel_shuffle(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY_VALUE(along, MovementAxis::decode(operation));
  const std::int32_t groups = operation.inputs[1].integer();
  const std::uint32_t channels = input.dimension(along.axis);
  if (groups < 1 || channels % groups != 0)
    return op_failed("groups is {}; it must be above 0 and divide the {} channels", groups, channels);
  return take_elements(input, input.dimensions(), outputs[0]);
}

Status infer_tile(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY(require_input_shape(operation, 1, {static_cast<std::uint32_t>(input.rank())}));
  Dimensions shape;
  for (const std::int32_t multiple : operation.inputs[1].integers()) {
    if (multiple < 0) return op_failed("multiples holds {}; none may be negative", multiple);
    NNEMU_TRY_VALUE(size, multiply_dimensions(input.dimension(shape.size()), multiple));
    shape.push_back(size);
  }
  return take_elements(input, std::move(shape), outputs[0]);
}

}  // namespace

void add_reordering(Definitions& all) {
  all.push_back(
      {.code = OperationCode::kTranspose,
       .name = "TRANSPOSE",
       .signatures = {{.types = level2_types(),
                       .inputs = {tensor("input").max_rank(kMaxRank), integers("permutation").omissible()},
                       .outputs = {tensor("output")}}},
       .infer = infer_transpose,
       .accepts_empty = true});
  all.push_back({.code = OperationCode::kReverse,
                 .name = "REVERSE",
                 .signatures = {{.types = all_types_at(7),
                                 .inputs = {tensor("input"), integers("axis")},
                                 .outputs = {tensor("output")}}},
                 .check = check_reverse,
                 .infer = infer_reverse});
  all.push_back(
      {.code = OperationCode::kChannelShuffle,
       .name = "CHANNEL_SHUFFLE",
       .signatures = {{.types = {{kF32, 3}, {kF16, 3}, {kQU, 3}, {kQS, 4}},
                       .inputs = {tensor("input").max_rank(kMaxRank), integer("groups"), integer("axis")},
                       .outputs = {tensor("output")}}},
       .infer = infer_channel_shuffle});
  all.push_back({.code = OperationCode::kTile,
                 .name = "TILE",
                 .signatures = {{.types = level3_types(),
                                 .inputs = {tensor("input"), integers("multiples")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_tile,
                 .unusable_operand = ResultCode::kBadData});
}

}  // namespace movement
}  // namespace nnemu::ops
