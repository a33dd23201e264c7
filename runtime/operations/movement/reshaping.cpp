// Operations that change or report a shape and leave the order of elements alone.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"

namespace nnemu::ops::movement {
namespace {

Status infer_reshape(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  OperandType wanted;
  std::optional<std::size_t> open_axis;
  for (const std::int32_t size : operation.inputs[1].integers()) {
    if (size == -1 && !open_axis) {
      open_axis = wanted.rank();
    } else if (size < 1) {
      return op_failed("shape holds {}; its entries must be above 0, apart from a single -1", size);
    }
    wanted.dimensions.push_back(std::max(size, 1));
  }
  if (open_axis) wanted.dimensions[*open_axis] = input.elements() / wanted.elements();
  if (wanted.elements() != input.elements()) {
    return op_failed("input {} has {} elements, which do not fill the shape {}",
                     to_string(input.dimensions()), input.elements(), to_string(wanted.dimensions));
  }
  return take_elements(input, std::move(wanted.dimensions), outputs[0]);
}

Status infer_squeeze(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  const OperandView& axes = operation.inputs[1];
  NNEMU_TRY(require_rank(axes, 1, "axes"));  // The rank is checked even if the operand is omitted.

  constexpr std::uint32_t kRemoved = 0;  // The input is not empty, so no real dimension is 0.
  Dimensions shape = input.dimensions();
  if (axes.omitted) {
    std::ranges::replace(shape, 1U, kRemoved);
  } else {
    for (const std::int32_t listed : axes.integers()) {
      NNEMU_TRY_VALUE(axis, resolve_axis(listed, input.rank()));
      if (input.dimension(axis) != 1)
        return op_failed("axis {} has size {}; only a size of 1 can be removed", axis, input.dimension(axis));
      shape[axis] = kRemoved;
    }
  }
  std::erase(shape, kRemoved);
  return take_elements(input, std::move(shape), outputs[0]);
}

Status infer_expand_dims(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY_VALUE(axis, resolve_axis(operation.inputs[1].integer(), input.rank() + 1));
  Dimensions shape = input.dimensions();
  shape.insert(shape.begin() + axis, 1);
  return take_elements(input, std::move(shape), outputs[0]);
}

Status infer_fill(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_input_rank(operation, 0, 1));
  outputs[0].dimensions.clear();
  for (const std::int32_t size : operation.inputs[0].integers()) {
    NNEMU_TRY_VALUE(dimension, to_dimension(size));
    outputs[0].dimensions.push_back(dimension);
  }
  return {};
}

}  // namespace

void add_reshaping(Definitions& all) {
  all.push_back({.code = OperationCode::kReshape,
                 .name = "RESHAPE",
                 .signatures = {{.types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}, {kI32, 6}},
                                 .inputs = {tensor("input").max_rank(kMaxRank), integers("shape")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_reshape,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kSqueeze,
                 .name = "SQUEEZE",
                 .signatures = {{.types = level2_types(),
                                 .inputs = {tensor("input").max_rank(kMaxRank), integers("axes").omissible()},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_squeeze});
  all.push_back({.code = OperationCode::kExpandDims,
                 .name = "EXPAND_DIMS",
                 .signatures = {{.types = level3_types(),
                                 .inputs = {tensor("input"), integer("axis")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_expand_dims,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kFill,
                 .name = "FILL",
                 .signatures = {{.types = {{kF32, 4}, {kF16, 4}},
                                 .inputs = {integers("shape"), real("value")},
                                 .outputs = {tensor("output")}},
                                {.types = {{kI32, 4}},
                                 .inputs = {integers("shape"), integer("value")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_fill});

  Signature rank{.inputs = {tensor("input")}, .outputs = {tensor("rank", OperandCode::kInt32)}};
  for (const OperandCode code : {kF32, kF16, kI32, kB8, kQU, kQS, kS8, kPerChannel, kS16, kU16})
    rank.types.push_back({code, 4});
  all.push_back({.code = OperationCode::kRank,
                 .name = "RANK",
                 .signatures = {rank},
                 .infer = [](const OperationView&, std::span<OperandType>) { return Status(); }});
}

}  // namespace nnemu::ops::movement
