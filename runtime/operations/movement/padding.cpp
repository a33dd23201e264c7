// Operations that add a border.

#include <algorithm>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops {

Result<std::vector<PadWidths>> decode_pad_widths(const OperationView& operation, std::size_t index,
                                                 std::size_t rows) {
  NNEMU_TRY(require_input_shape(operation, index, {static_cast<std::uint32_t>(rows), 2}));
  std::vector<PadWidths> widths;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto before = operation.inputs[index].at<std::int32_t>(2 * row);
    const auto after = operation.inputs[index].at<std::int32_t>(2 * row + 1);
    if (before < 0 || after < 0)
      return op_failed("paddings holds [{}, {}]; none may be negative", before, after);
    widths.push_back({static_cast<std::uint32_t>(before), static_cast<std::uint32_t>(after)});
  }
  return widths;
}

Result<PadParameters> PadParameters::decode(const OperationView& operation) {
  const OperandView& input = operation.inputs[0];
  NNEMU_TRY_VALUE(widths, decode_pad_widths(operation, 1, input.rank()));
  if (operation.code != OperationCode::kMirrorPad) return PadParameters{Mode::kConstant, std::move(widths)};

  const std::int32_t code = operation.inputs[2].integer();
  if (code != 0 && code != 1) return op_failed("mode is {}; it must be 0 (reflect) or 1 (symmetric)", code);
  const Mode mode = code == 0 ? Mode::kReflect : Mode::kSymmetric;
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    const std::uint32_t limit = input.dimension(axis) - (mode == Mode::kReflect ? 1 : 0);
    const std::uint32_t widest = std::max(widths[axis].before, widths[axis].after);
    if (widest > limit)
      return op_failed("axis {} is padded by {}, but only {} elements can be mirrored", axis, widest, limit);
  }
  return PadParameters{mode, std::move(widths)};
}

namespace movement {
namespace {

Status infer_pad(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, PadParameters::decode(operation));
  const OperandView& input = operation.inputs[0];
  Dimensions shape;
  for (const auto [before, after] : parameters.widths) {
    NNEMU_TRY_VALUE(size, to_dimension(std::int64_t{input.dimension(shape.size())} + before + after));
    shape.push_back(size);
  }
  return take_elements(input, std::move(shape), outputs[0]);
}

Status check_mirror_pad(const OperationView& operation) {
  const Dimensions& paddings = operation.inputs[1].dimensions();
  if (!merge_dimensions(paddings, {static_cast<std::uint32_t>(operation.inputs[0].rank()), 2}))
    return bad_data("paddings has shape {}; it must have a row of 2 for each axis", to_string(paddings));
  return check_output_like_input(operation);
}

}  // namespace

void add_padding(Definitions& all) {
  const Slot input = tensor("input").max_rank(kMaxRank);
  all.push_back({.code = OperationCode::kPad,
                 .name = "PAD",
                 .signatures = {{.types = level2_types(),
                                 .inputs = {input, integers("paddings")},
                                 .outputs = {tensor("output")}}},
                 .level = zero_padding_level,
                 .infer = infer_pad,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kPadV2,
                 .name = "PAD_V2",
                 .signatures = {{.types = {{kF32, 3}, {kF16, 3}},
                                 .inputs = {input, integers("paddings"), real("value")},
                                 .outputs = {tensor("output")}},
                                {.types = {{kQU, 3}, {kQS, 4}},
                                 .inputs = {input, integers("paddings"), integer("value")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_pad,
                 .unusable_operand = ResultCode::kBadData});
  all.push_back({.code = OperationCode::kMirrorPad,
                 .name = "MIRROR_PAD",
                 .signatures = {{.types = all_types_at(7),
                                 .inputs = {tensor("input"), integers("paddings"), integer("mode")},
                                 .outputs = {tensor("output")}}},
                 .check = check_mirror_pad,
                 .infer = infer_pad});
}

}  // namespace movement
}  // namespace nnemu::ops
