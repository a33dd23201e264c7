#include "emulator/models/operators/image.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/resampling.h"

namespace nnemu::source {
namespace {

using enum OperationCode;

Value internal_resize(Emitter& emitter, const Resize& op, const Value& x, const Integers& size) {
  using ops::internal::Interpolation;
  using ops::internal::NearestRounding;
  using ops::internal::parameter;
  using enum ops::internal::ResizeCoordinates;
  const bool is_nearest = op.method == Resize::Method::kNearest;
  const auto centred = is_nearest ? kHalfPixelUnshifted : kHalfPixel;
  const auto coordinates = op.align_corners ? kAlignCorners : op.half_pixel_centers ? centred : kAsymmetric;
  return emitter.emit(
      ops::internal::kResize,
      {x, size, Omitted{}, Integers{1, 2},
       parameter(is_nearest ? Interpolation::kNearest : Interpolation::kLinear), parameter(coordinates),
       parameter(op.align_corners ? NearestRounding::kHalfUp : NearestRounding::kFloor)});
}

// TFLite resizes int16 images with a step that is rounded to 10 binary places, which moves results by many
// steps of that type. So the positions are worked out here in the same precision.
Value interpolate_in_fixed_point(Emitter& emitter, const Resize& op, const Value& image, std::size_t axis,
                                 std::uint32_t size) {
  constexpr double kOne = 1024;
  const double last = image.dimension(axis) - 1.0;
  const double ratio = op.align_corners && size > 1 ? last / (size - 1) : (last + 1) / size;
  const double step = std::round(ratio * kOne);
  emitter.budget().allocate(std::size_t{size} * 4 * sizeof(double));
  Integers lows;
  Integers highs;
  std::vector<double> weights;
  for (std::uint32_t at = 0; at < size; ++at) {
    const double offset = op.half_pixel_centers ? std::floor(step / 2) - kOne / 2 : 0;
    const double position = std::clamp((at * step + offset) / kOne, 0.0, last);
    lows.push_back(static_cast<std::int32_t>(position));
    highs.push_back(static_cast<std::int32_t>(std::ceil(position)));
    weights.push_back(position - lows.back());
  }
  const Value low = gather(emitter, image, axis, integers_constant({size}, lows));
  const Value high = gather(emitter, image, axis, integers_constant({size}, highs));
  const Value weight = constant_of({kF32, with_size(Dimensions(image.rank(), 1), axis, size)}, weights);
  return binary(emitter, kAdd, low, binary(emitter, kMul, binary(emitter, kSub, high, low), weight));
}

std::uint32_t checked_block(std::int32_t size) {
  constexpr std::int32_t kLargest = 1 << 15;
  if (size <= 0 || size > kLargest) invalid("a block has size {}", size);
  return static_cast<std::uint32_t>(size);
}

std::uint32_t exact_quotient(std::int64_t size, std::uint32_t block) {
  if (size % block != 0) invalid("blocks of {} do not fill a dimension of {}", block, size);
  return to_size(size / block);
}

// Lowers SPACE_TO_DEPTH or DEPTH_TO_SPACE. `split` is a shape of x in which swapping the middle two axes does
// the same job.
Value move_depth_blocks(Emitter& emitter, OperationCode code, const Value& x, std::int32_t block,
                        const Dimensions& split) {
  if (!emitter.suits_nnapi(x)) return transpose(emitter, x.as(split), {0, 2, 1, 3});
  return move_without_int32(emitter, {x},
                            [&](const Values& in) { return emitter.emit(code, {in[0], block}); });
}

// The arguments of the two batch operators. A sequence is taken as an image of width 1.
struct BatchBlocks {
  explicit BatchBlocks(const NodeView& node) : image(node.shape(0)), is_sequence(image.size() == 3) {
    const std::uint32_t axes = is_sequence ? 1 : 2;
    block = node.argument(1).as({axes}).integers();
    margins = node.argument(2).as({axes, 2}).integers();
    block.resize(2, 1);
    margins.resize(4, 0);
    image = is_sequence ? with_axis(image, 2, 1) : node.shape_of_rank(0, 4);
    height = checked_block(block[0]);
    width = checked_block(block[1]);
  }

  // Returns the total padding or crop along the height (axis 0) or the width (axis 1).
  std::int64_t margin(std::size_t axis) const {
    return std::int64_t{to_size(margins[2 * axis])} + to_size(margins[2 * axis + 1]);
  }
  Dimensions restored(const Dimensions& shape) const { return is_sequence ? without_axis(shape, 2) : shape; }

  Dimensions image;
  bool is_sequence;
  Integers block;
  Integers margins;  // Top, bottom, left, right.
  std::uint32_t height = 1;
  std::uint32_t width = 1;
};

}  // namespace

void Resize::infer(Inference& node) const {
  node.set_work(WorkClass::kResize);
  const Dimensions& x = node.shape_of_rank(0, 4);
  const Dimensions size = to_shape(node.argument(1).as({2}).integers());
  node.set_shape({x[0], size[0], size[1], x[3]});
}

void Resize::lower(const Lowering& node, Emitter& emitter) const {
  if (align_corners && half_pixel_centers) unsupported("it cannot both align corners and centre pixels");
  const Value x = node.input(0);
  const Integers size = node.integers(1);
  const auto resized = [&](OperationCode code, const Value& image) {
    return emitter.emit(code,
                        {image, size[1], size[0], /*use_nchw=*/false, align_corners, half_pixel_centers});
  };
  if (x.code() == kS16 && method == Method::kBilinear && x.elements() != 0) {
    const Value tall = interpolate_in_fixed_point(emitter, *this, real(emitter, x), 1, to_size(size[0]));
    node.set_copied(
        convert(emitter, interpolate_in_fixed_point(emitter, *this, tall, 2, to_size(size[1])), x.type));
  } else if (!emitter.suits_nnapi(x)) {
    node.set_copied(internal_resize(emitter, *this, x, size));
  } else if (method == Method::kNearest) {
    node.set_copied(move_without_int32(
        emitter, {x}, [&](const Values& in) { return resized(kResizeNearestNeighbor, in[0]); }));
  } else {
    // NNAPI's signed form rounds nearly every negative value one step too high.
    node.set_copied(
        convert(emitter, resized(kResizeBilinear, x.code() == kQS ? real(emitter, x) : x), x.type));
  }
}

void Resample::infer(Inference& node) const {
  const Dimensions& image = node.shape_of_rank(0, 4);
  const Dimensions& positions = node.shape_of_rank(1, 4);
  if (positions[0] != image[0] || positions[3] != 2) {
    invalid("positions of shape {} do not suit an image of {}", to_string(positions), to_string(image));
  }
  node.set_shape(with_size(positions, 3, image[3]));
  node.set_work(WorkClass::kResize);
}

// The internal operation takes positions from -1 to 1, which lie at the outer edges of the first and last
// pixels.
void Resample::lower(const Lowering& node, Emitter& emitter) const {
  using ops::internal::parameter;
  const Value image = real(emitter, node.input(0));
  const double width = image.dimension(2);
  const double height = image.dimension(1);
  const Value scaled = binary(emitter, kMul, real(emitter, node.input(1)),
                              constant_of({kF32, {2}}, {{2 / width, 2 / height}}));
  const Value grid =
      binary(emitter, kAdd, scaled, constant_of({kF32, {2}}, {{1 / width - 1, 1 / height - 1}}));
  node.set(
      emitter.emit(ops::internal::kGridSample, {image, grid, parameter(ops::internal::Interpolation::kLinear),
                                                parameter(ops::internal::GridPadding::kZeros), false}));
}

void SpaceToDepth::infer(Inference& node) const {
  const Dimensions& x = node.shape_of_rank(0, 4);
  const std::uint32_t block = checked_block(block_size);
  node.set_shape({x[0], exact_quotient(x[1], block), exact_quotient(x[2], block),
                  to_size(std::int64_t{x[3]} * block * block)});
  node.set_work(WorkClass::kTranspose);
}

void SpaceToDepth::lower(const Lowering& node, Emitter& emitter) const {
  const Dimensions& x = node.shape(0);
  const std::uint32_t block = checked_block(block_size);
  node.set_copied(move_depth_blocks(emitter, kSpaceToDepth, node.input(0), block_size,
                                    {x[0] * x[1] / block, block, x[2] / block, block * x[3]}));
}

void DepthToSpace::infer(Inference& node) const {
  const Dimensions& x = node.shape_of_rank(0, 4);
  const std::uint32_t block = checked_block(block_size);
  node.set_shape({x[0], to_size(std::int64_t{x[1]} * block), to_size(std::int64_t{x[2]} * block),
                  exact_quotient(x[3], block * block)});
  node.set_work(WorkClass::kTranspose);
}

void DepthToSpace::lower(const Lowering& node, Emitter& emitter) const {
  const Dimensions& x = node.shape(0);
  const std::uint32_t block = checked_block(block_size);
  node.set_copied(move_depth_blocks(emitter, kDepthToSpace, node.input(0), block_size,
                                    {x[0] * x[1], x[2], block, x[3] / block}));
}

void SpaceToBatch::infer(Inference& node) const {
  node.set_work(WorkClass::kTranspose);
  const BatchBlocks blocks(node);
  const Dimensions& x = blocks.image;
  node.set_shape(blocks.restored({to_size(std::int64_t{x[0]} * blocks.height * blocks.width),
                                  exact_quotient(x[1] + blocks.margin(0), blocks.height),
                                  exact_quotient(x[2] + blocks.margin(1), blocks.width), x[3]}));
}

void SpaceToBatch::lower(const Lowering& node, Emitter& emitter) const {
  const BatchBlocks blocks(node);
  const Value x = node.input(0).as(blocks.image);
  if (emitter.suits_nnapi(x)) {
    node.set_copied(move_without_int32(emitter, {x}, [&](const Values& in) {
      return emitter.emit(kSpaceToBatchNd, {in[0], blocks.block, integers_constant({2, 2}, blocks.margins)});
    }));
    return;
  }
  const Integers& margins = blocks.margins;
  const Value padded = pad(emitter, x, {0, 0, margins[0], margins[1], margins[2], margins[3], 0, 0});
  const Dimensions split{x.dimension(0), padded.dimension(1) / blocks.height,
                         blocks.height,  padded.dimension(2) / blocks.width,
                         blocks.width,   x.dimension(3)};
  node.set_copied(transpose(emitter, padded.as(split), {2, 4, 0, 1, 3, 5}));
}

void BatchToSpace::infer(Inference& node) const {
  node.set_work(WorkClass::kTranspose);
  const BatchBlocks blocks(node);
  const Dimensions& x = blocks.image;
  node.set_shape(blocks.restored({exact_quotient(x[0], blocks.height * blocks.width),
                                  to_size(std::int64_t{x[1]} * blocks.height - blocks.margin(0)),
                                  to_size(std::int64_t{x[2]} * blocks.width - blocks.margin(1)), x[3]}));
}

void BatchToSpace::lower(const Lowering& node, Emitter& emitter) const {
  const BatchBlocks blocks(node);
  const Value x = node.input(0).as(blocks.image);
  const std::uint32_t batch = node.output_shape()[0];
  Value y;
  if (emitter.suits_nnapi(x)) {
    y = move_without_int32(
        emitter, {x}, [&](const Values& in) { return emitter.emit(kBatchToSpaceNd, {in[0], blocks.block}); });
  } else {
    const Value split = x.as(joined({blocks.height, blocks.width, batch}, axes_of(x.shape(), 1, 4)));
    y = transpose(emitter, split, {2, 3, 0, 4, 1, 5})
            .as({batch, x.dimension(1) * blocks.height, x.dimension(2) * blocks.width, x.dimension(3)});
  }
  const auto cropped = [&](std::size_t axis) {
    return AxisRange{blocks.margins[2 * axis], y.dimension(1 + axis) - blocks.margin(axis)};
  };
  node.set_copied(slice(emitter, y, {{0, batch}, cropped(0), cropped(1), {0, y.dimension(3)}}, kSlice));
}

}  // namespace nnemu::source
