#include "runtime/execution/returned_shapes.h"

#include <algorithm>

namespace nnemu {
namespace {

constexpr std::size_t kLargestDoubledLength = 0x7fffffff;

Status check_shape_list(const Step& step, bool succeeded, std::span<const OutputShape> shapes) {
  if (shapes.size() != step.outputs.size() && !(succeeded && shapes.empty())) {
    return op_failed("it returned {} shapes for {} outputs", shapes.size(), step.outputs.size());
  }
  if (std::ranges::all_of(shapes, &OutputShape::sufficient) != succeeded) {
    return op_failed("its status contradicts which outputs it flagged as too small");
  }
  return {};
}

// Validates a returned shape and merges it with what was already known.
Result<OperandType> merge_returned_shape(const OperandType& declared, const Value& value,
                                         const OutputShape& shape, bool succeeded) {
  if (succeeded && declared.is_tensor() && shape.dimensions.empty())
    return op_failed("it returned a tensor of rank 0");
  const std::optional<Dimensions> merged = merge_dimensions(value.dimensions, shape.dimensions);
  if (!merged || (!declared.is_tensor() && !merged->empty())) {
    return op_failed("it returned the shape {} for an output of shape {}", to_string(shape.dimensions),
                     to_string(value.dimensions));
  }
  OperandType type = declared.with_dimensions(*merged);
  if (type.bytes() > kMaxOperandBytes)
    return op_failed("it returned the shape {}, which is too large", to_string(*merged));
  if (succeeded && value.data != nullptr && type.bytes() > value.length + value.padding) {
    return op_failed("it returned a shape of {} bytes for a buffer of {} bytes", type.bytes(),
                     value.length + value.padding);
  }
  return type;
}

// Resizes a dynamic temporary to fit a returned shape. Returns true if its length or shape changed.
Result<bool> resize_temporary(Temporary& temporary, const OperandType& type, bool sufficient) {
  std::size_t length = temporary.length;
  if (type.has_known_size()) {
    length = type.bytes();
  } else if (!sufficient) {
    if (length >= kLargestDoubledLength)
      return op_failed("a temporary of unknown size needs more than 2 GiB");
    length *= 2;
  }
  const bool changed = length != temporary.length || type.dimensions != temporary.dimensions;
  temporary.resize(length);
  return changed;
}

}  // namespace

Result<ShapeUpdate> apply_returned_shapes(const Block& block, Frame& frame, const Step& step, bool succeeded,
                                          std::span<const OutputShape> shapes) {
  NNEMU_TRY(check_shape_list(step, succeeded, shapes));
  ShapeUpdate update;
  for (std::size_t at = 0; at < step.outputs.size(); ++at) {
    const BoundaryIndex index = step.outputs[at];
    const Operand& operand = block.operand(index);
    Value& value = *frame.values[index];
    if (value.omitted) continue;
    if (!shapes.empty()) {
      NNEMU_TRY_VALUE(type, merge_returned_shape(operand.type, value, shapes[at], succeeded));
      if (is_dynamic_temporary(operand)) {
        NNEMU_TRY_VALUE(changed, resize_temporary(frame.temporary(index), type, shapes[at].sufficient));
        update.temporary_grew |= changed;
      } else if (value.is_set && !shapes[at].sufficient) {
        value.sufficient = false;
        update.model_output_too_small = true;
      }
      value.dimensions = std::move(type.dimensions);
    }
    if (succeeded && block.boundaries[index].read_by_stage && !operand.type.has_known_size()) {
      update.empty_tensor_is_read |= !operand.type.with_dimensions(value.dimensions).has_known_size();
    }
  }
  return update;
}

}  // namespace nnemu
