// Pooling, resizing and the rearrangement of blocks.

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

using enum OperationCode;

void lower_pool(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::Pool2DOptions>();
  const Value y = graph.emit(node.operation(), {node.input(0).of_rank(4), scheme_of(options.padding()),
                                                options.stride_w(), options.stride_h(), options.window_w(),
                                                options.window_h(), fused_code(options.activation())});
  node.set(after_fused(graph, relabel(graph, y, node.output_type()), options.activation()));
}

Value resized(const Node& node, Emitter& graph, const Value& x, bool align_corners, bool half_pixel) {
  if (align_corners && half_pixel) no_lowering("NNAPI cannot both align corners and centre pixels");
  const Integers size = node.input(1).as({2}).integers();
  return graph.emit(node.operation(), {x.of_rank(4), size[1], size[0], false, align_corners, half_pixel});
}

void lower_resize_bilinear(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::ResizeBilinearOptions>();
  const Value x = node.input(0);
  // NNAPI's signed form rounds nearly every negative value one step too high.
  const Value y = resized(node, graph, x.code() == kQS ? real(graph, x) : x, options.align_corners(),
                          options.half_pixel_centers());
  node.set_copied(convert(graph, y, x.type));
}

void lower_resize_nearest(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::ResizeNearestOptions>();
  node.set_copied(move_without_int32(graph, {node.input(0)}, [&](const Values& in) {
    return resized(node, graph, in[0], options.align_corners(), options.half_pixel_centers());
  }));
}

void lower_depth_blocks(const Node& node, Emitter& graph) {
  const std::int32_t block = node.operation() == kSpaceToDepth
                                 ? node.options<fb::SpaceToDepthOptions>().block_size()
                                 : node.options<fb::DepthToSpaceOptions>().block_size();
  node.set_copied(move_without_int32(graph, {node.input(0).of_rank(4)}, [&](const Values& in) {
    return graph.emit(node.operation(), {in[0], block});
  }));
}

// The inputs of the two batch operators. A sequence is taken as an image of width 1.
struct BatchBlocks {
  explicit BatchBlocks(const Node& node) : image(node.input(0)), is_sequence(image.rank() == 3) {
    const std::uint32_t axes = is_sequence ? 1 : 2;
    block = node.input(1).as({axes}).integers();
    margins = node.input(2).as({axes, 2}).integers();
    block.resize(2, 1);
    margins.resize(4, 0);
    if (is_sequence) image = image.as({image.dimension(0), image.dimension(1), 1, image.dimension(2)});
    image.of_rank(4);
  }

  Value restored(const Value& result) const {
    return is_sequence ? result.as(without_axis(result.shape(), 2)) : result;
  }

  Value image;
  bool is_sequence;
  Integers block;
  Integers margins;  // Top, bottom, left, right.
};

void lower_space_to_batch(const Node& node, Emitter& graph) {
  const BatchBlocks blocks(node);
  node.set_copied(blocks.restored(move_without_int32(graph, {blocks.image}, [&](const Values& in) {
    return graph.emit(kSpaceToBatchNd, {in[0], blocks.block, integers_constant({2, 2}, blocks.margins)});
  })));
}

void lower_batch_to_space(const Node& node, Emitter& graph) {
  const BatchBlocks blocks(node);
  const Value y = move_without_int32(graph, {blocks.image}, [&](const Values& in) {
    return graph.emit(kBatchToSpaceNd, {in[0], blocks.block});
  });
  const auto cropped = [&](std::size_t axis, std::int64_t before, std::int64_t after) {
    return Range{before, y.dimension(axis) - before - after};
  };
  const Integers& crops = blocks.margins;
  node.set_copied(blocks.restored(slice(
      graph, y,
      {cropped(0, 0, 0), cropped(1, crops[0], crops[1]), cropped(2, crops[2], crops[3]), cropped(3, 0, 0)},
      kSlice)));
}

}  // namespace

Lowerings image_lowerings() {
  using enum fb::Code;
  return {{AVERAGE_POOL_2D, lower_pool, kAveragePool2D},
          {MAX_POOL_2D, lower_pool, kMaxPool2D},
          {L2_POOL_2D, lower_pool, kL2Pool2D},
          {RESIZE_BILINEAR, lower_resize_bilinear, kResizeBilinear},
          {RESIZE_NEAREST_NEIGHBOR, lower_resize_nearest, kResizeNearestNeighbor},
          {SPACE_TO_DEPTH, lower_depth_blocks, kSpaceToDepth},
          {DEPTH_TO_SPACE, lower_depth_blocks, kDepthToSpace},
          {SPACE_TO_BATCH_ND, lower_space_to_batch},
          {BATCH_TO_SPACE_ND, lower_batch_to_space}};
}

}  // namespace nnemu::tflite
