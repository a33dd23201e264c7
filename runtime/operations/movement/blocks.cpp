// Operations that move blocks of an image to and from its channels or its batch.

#include "runtime/operations/image/window.h"
#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops {

Result<BlockParameters> BlockParameters::decode(const OperationView& operation) {
  NNEMU_TRY(require_input_rank(operation, 0, 4));
  const OperandView& block = operation.inputs[1];
  // The depth operations give the block size as one scalar, and the batch operations as a tensor of two.
  const bool square = !block.type->is_tensor();
  if (!square) NNEMU_TRY(require_input_shape(operation, 1, {2}));
  const auto height = block.at<std::int32_t>(0);
  const auto width = block.at<std::int32_t>(square ? 0 : 1);
  if (height < 1 || width < 1)
    return op_failed("the block is {} x {}; its sides must be above 0", height, width);

  const OperandView& last = operation.inputs.back();
  BlockParameters parameters{.height = static_cast<std::uint32_t>(height),
                             .width = static_cast<std::uint32_t>(width),
                             .nchw = last.code() == OperandCode::kBool && last.flag()};
  if (operation.code == OperationCode::kSpaceToBatchNd) {
    NNEMU_TRY_VALUE(widths, decode_pad_widths(operation, 2, 2));
    parameters.rows = widths[0];
    parameters.columns = widths[1];
  }
  return parameters;
}

namespace movement {
namespace {

// The three dimensions that a block operation changes.
struct BlockSizes {
  std::uint32_t& height;
  std::uint32_t& width;
  std::uint32_t& stack;  // The channel or the batch dimension.
};

Status multiply_size(std::uint32_t& size, std::uint64_t factor) {
  NNEMU_TRY_VALUE(product, multiply_dimensions(size, factor));
  size = product;
  return {};
}

Status divide_size(std::uint32_t& size, PadWidths padding, std::uint64_t divisor) {
  NNEMU_TRY_VALUE(padded, to_dimension(std::int64_t{size} + padding.before + padding.after));
  if (padded % divisor != 0)
    return op_failed("a size of {} is not a whole number of blocks of {}", padded, divisor);
  size = padded / divisor;
  return {};
}

Status stack_blocks(const BlockParameters& block, const BlockSizes& sizes) {
  NNEMU_TRY(divide_size(sizes.height, block.rows, block.height));
  NNEMU_TRY(divide_size(sizes.width, block.columns, block.width));
  return multiply_size(sizes.stack, std::uint64_t{block.height} * block.width);
}

Status spread_blocks(const BlockParameters& block, const BlockSizes& sizes) {
  NNEMU_TRY(divide_size(sizes.stack, {}, std::uint64_t{block.height} * block.width));
  NNEMU_TRY(multiply_size(sizes.height, block.height));
  return multiply_size(sizes.width, block.width);
}

Status infer_blocks(const OperationView& operation, std::span<OperandType> outputs) {
  using enum OperationCode;
  NNEMU_TRY_VALUE(block, BlockParameters::decode(operation));
  const bool from_space = operation.code == kSpaceToDepth || operation.code == kSpaceToBatchNd;
  const bool in_batch = operation.code == kSpaceToBatchNd || operation.code == kBatchToSpaceNd;
  Dimensions shape = operation.inputs[0].dimensions();
  const std::size_t height_axis = block.nchw ? 2 : 1;
  const std::size_t channel_axis = block.nchw ? 1 : 3;
  const BlockSizes sizes{shape[height_axis], shape[height_axis + 1], shape[in_batch ? 0 : channel_axis]};
  NNEMU_TRY(from_space ? stack_blocks(block, sizes) : spread_blocks(block, sizes));
  return take_elements(operation.inputs[0], std::move(shape), outputs[0]);
}

Definition block_operation(OperationCode code, std::string_view name, std::vector<MainType> types,
                           const std::vector<Slot>& parameters) {
  return {.code = code,
          .name = name,
          .signatures = {{.types = std::move(types),
                          .inputs = join({{tensor("input")}, parameters, {optional_nchw()}}),
                          .outputs = {tensor("output")}}},
          .infer = infer_blocks,
          .unusable_operand = ResultCode::kBadData};
}

}  // namespace

void add_blocks(Definitions& all) {
  using enum OperationCode;
  const std::vector<MainType> level1_types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}};
  all.push_back(block_operation(kSpaceToDepth, "SPACE_TO_DEPTH", level1_types, {integer("block_size")}));
  all.push_back(block_operation(kDepthToSpace, "DEPTH_TO_SPACE", level1_types, {integer("block_size")}));
  all.push_back(block_operation(kBatchToSpaceNd, "BATCH_TO_SPACE_ND", level2_types(), {integers("block")}));
  all.push_back(block_operation(kSpaceToBatchNd, "SPACE_TO_BATCH_ND", level2_types(),
                                {integers("block"), integers("paddings")}));
  all.back().level = zero_padding_level;
}

}  // namespace movement
}  // namespace nnemu::ops
