#include "runtime/operations/movement/movement.h"

#include "runtime/operations/families.h"
#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"

namespace nnemu::ops {
namespace {

Result<std::size_t> non_negative_axis(std::int32_t axis, std::size_t rank) {
  if (axis < 0) return op_failed("axis is {}; this operation takes no negative axis", axis);
  return resolve_axis(axis, rank);
}

Result<std::size_t> find_movement_axis(const OperationView& operation) {
  const auto& inputs = operation.inputs;
  switch (operation.code) {
    case OperationCode::kConcatenation:
      return non_negative_axis(inputs.back().integer(), inputs[0].rank());
    case OperationCode::kPack:
      return non_negative_axis(inputs[0].integer(), inputs[1].rank() + 1);
    case OperationCode::kReverse:
      NNEMU_TRY(require_input_shape(operation, 1, {1}));
      return non_negative_axis(inputs[1].integer(), inputs[0].rank());
    case OperationCode::kChannelShuffle:
      return resolve_axis(inputs[2].integer(), inputs[0].rank());
    default:
      return resolve_axis(inputs[1].integer(), inputs[0].rank());
  }
}

}  // namespace

Result<MovementAxis> MovementAxis::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(axis, find_movement_axis(operation));
  return MovementAxis{axis};
}

Status movement::take_elements(const OperandView& input, Dimensions shape, OperandType& output) {
  output.dimensions = std::move(shape);
  copy_quantization(*input.type, output);
  return {};
}

Status movement::check_same_quantization(const OperationView& operation, std::size_t index) {
  const OperandType& input = *operation.inputs[index].type;
  const OperandType& output = operation.outputs[0];
  if (input.scale == output.scale && input.zero_point == output.zero_point) return {};
  return bad_data("input {} has scale {} and zero point {}, but the output has {} and {}; they must be equal",
                  index, input.scale, input.zero_point, output.scale, output.zero_point);
}

Status movement::check_output_like_input(const OperationView& operation) {
  const std::size_t input_rank = operation.inputs[0].rank();
  const std::size_t output_rank = operation.outputs[0].rank();
  if (input_rank != 0 && output_rank != 0 && input_rank != output_rank)
    return bad_data("input has rank {} and output rank {}; they must be equal", input_rank, output_rank);
  return check_same_quantization(operation, 0);
}

FeatureLevel movement::zero_padding_level(const OperationView& operation) {
  const OperandType& input = *operation.inputs[0].type;
  return input.code == kQU && input.zero_point != 0 ? FeatureLevel::k3 : FeatureLevel::k1;
}

void add_movement(Definitions& all) {
  movement::add_reshaping(all);
  movement::add_reordering(all);
  movement::add_joining(all);
  movement::add_slicing(all);
  movement::add_padding(all);
  movement::add_blocks(all);
  movement::add_lookups(all);
}

}  // namespace nnemu::ops
