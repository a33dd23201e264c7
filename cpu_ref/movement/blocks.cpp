// Operations that move blocks of an image to and from its channels or its batch. The input and the output are
// both viewed with six axes: batch, block row, row in the block, block column, column in the block, channel.

#include "cpu_ref/movement/groups.h"
#include "cpu_ref/movement/padding.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu::movement {
namespace {

StridedView blocks_in_space(const Dimensions& shape, const ops::BlockParameters& block) {
  return nhwc_view(shape, block.nchw).split(2, block.width).split(1, block.height);
}

StridedView blocks_in_depth(const Dimensions& shape, const ops::BlockParameters& block) {
  const StridedView image = nhwc_view(shape, block.nchw);
  const std::size_t channels = image.size(3) / block.height / block.width;
  return image.split(3, channels).split(3, block.width).permuted({0, 1, 3, 2, 4, 5});
}

StridedView blocks_in_batch(const Dimensions& shape, const ops::BlockParameters& block) {
  const std::size_t batch = shape[0] / block.height / block.width;
  return nhwc_view(shape, block.nchw).split(0, batch).split(0, block.width).permuted({2, 3, 0, 4, 1, 5});
}

using BlockView = StridedView (*)(const Dimensions&, const ops::BlockParameters&);

KernelMaker block_mover(BlockView from, BlockView to) {
  return [from, to](const KernelSpec& spec) -> Result<Kernel> {
    NNEMU_TRY_VALUE(block, ops::BlockParameters::decode(spec));
    return copying_kernel({from(spec.inputs[0].dimensions(), block), to(spec.outputs[0].dimensions, block),
                           element_bytes(spec)});
  };
}

Result<Kernel> make_space_to_batch(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(block, ops::BlockParameters::decode(spec));
  const Dimensions& shape = spec.inputs[0].dimensions();
  const OperandType& output = spec.outputs[0];
  ops::PadParameters padding{.widths = {{}, block.rows, block.columns}};
  padding.widths.insert(padding.widths.begin() + (block.nchw ? 1 : 3), ops::PadWidths());
  Dimensions padded = shape;
  for (std::size_t axis = 0; axis < padded.size(); ++axis)
    padded[axis] += padding.widths[axis].before + padding.widths[axis].after;

  const StridedCopy copy(blocks_in_space(padded, block), blocks_in_batch(output.dimensions, block),
                         element_bytes(spec));
  if (padded == shape) return copying_kernel(copy);
  const Padder pad(StridedView(shape), StridedView(padded), padding, element_bytes(spec),
                   Padder::zero_of(output));
  return [pad, copy, bytes = output.bytes()](const KernelCall& call) {
    auto* image = call.scratch.take<std::byte>(bytes);
    pad(call.inputs[0].data, image);
    copy(image, call.outputs[0]);
    return Status();
  };
}

}  // namespace

void add_blocks(KernelMakers& all) {
  all[OperationCode::kSpaceToDepth] = block_mover(blocks_in_space, blocks_in_depth);
  all[OperationCode::kDepthToSpace] = block_mover(blocks_in_depth, blocks_in_space);
  all[OperationCode::kBatchToSpaceNd] = block_mover(blocks_in_batch, blocks_in_space);
  all[OperationCode::kSpaceToBatchNd] = make_space_to_batch;
}

}  // namespace nnemu::cpu::movement
