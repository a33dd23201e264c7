#include "emulator/models/operators/onnx/resampling.h"

#include <algorithm>
#include <cmath>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/operators/onnx/math.h"
#include "emulator/models/operators/onnx/windows.h"

namespace nnemu::source::onnx {
namespace {

constexpr std::size_t kResizeScales = 2;
constexpr std::size_t kResizeSizes = 3;
constexpr std::size_t kResizeAxes = 4;

// An empty list counts as omitted.
bool has_list(const NodeView& node, std::size_t at) { return node.has_input(at) && node.elements(at) > 0; }

std::uint32_t whole_size(double size) {
  if (!(size >= 0 && size < kMaxTensorBytes)) invalid("a dimension would be {}", size);
  return static_cast<std::uint32_t>(size);
}

}  // namespace

void ResizeAxes::infer(Inference& node) const {
  node.set_work(WorkClass::kResize);
  Dimensions shape = node.shape(0);
  const std::vector<std::size_t> axes = listed_axes(node, kResizeAxes, shape.size(), shape.size());
  const bool has_sizes = has_list(node, kResizeSizes);
  const std::size_t source = has_sizes ? kResizeSizes : kResizeScales;
  if (node.elements(source) != axes.size() || axes.empty()) {
    invalid("it has {} scales or sizes for {} axes", node.elements(source), axes.size());
  }
  const std::vector<double> given = node.numbers(source);
  std::vector<double> ratios;
  for (std::size_t at = 0; at < axes.size(); ++at) ratios.push_back(given[at] / shape[axes[at]]);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    std::uint32_t& size = shape[axes[at]];
    if (!has_sizes) {
      size = whole_size(static_cast<float>(size) * static_cast<float>(given[at]));
    } else if (aspect_policy == internal::AspectPolicy::kStretch) {
      size = whole_size(given[at]);
    } else {
      const bool fits_inside = aspect_policy == internal::AspectPolicy::kNotLarger;
      size =
          whole_size(std::round(size * (fits_inside ? std::ranges::min(ratios) : std::ranges::max(ratios))));
    }
  }
  node.set_shape(shape);
}

void ResizeAxes::lower(const Lowering& node, Emitter& emitter) const {
  using internal::parameter;
  const Math math(emitter);
  const bool has_sizes = has_list(node, kResizeSizes);
  const bool has_region = coordinates == internal::ResizeCoordinates::kRegion && has_list(node, 1);
  const auto floats_if = [&](bool wanted, std::size_t at) {
    return or_omitted(wanted ? std::optional(math.cast(node.input(at), {kF32})) : std::nullopt);
  };
  Value x = numeric_input(node, emitter, 0);
  if (interpolation != internal::Interpolation::kNearest && is_plain_integer(x.code()))
    x = math.cast(x, {kF32});
  node.set(in_source_layout(emitter, {x}, [&](const Values& in, const Integers& moved) {
    Integers axes;
    for (const std::size_t axis : listed_axes(node, kResizeAxes, x.rank(), x.rank()))
      axes.push_back(moved[axis]);
    return emitter.emit(internal::kResize,
                        {in[0], or_omitted(has_sizes ? node.integers(kResizeSizes) : Integers{}),
                         floats_if(!has_sizes, kResizeScales), axes, parameter(interpolation),
                         parameter(coordinates), parameter(rounding), parameter(aspect_policy), antialias,
                         exclude_outside, cubic_coefficient, floats_if(has_region, 1), outside_value});
  }));
}

void GridSample::infer(Inference& node) const {
  const Dimensions& grid = node.shape_of_rank(1, node.rank(0));
  if (grid.empty() || grid.back() != spatial_sizes(node.shape(0)).size() || grid[0] != node.dimension(0, 0)) {
    invalid("a grid of shape {} does not fit images of shape {}", to_string(grid), to_string(node.shape(0)));
  }
  node.set_shape(joined(axes_of(node.shape(0), 0, 2), axes_of(grid, 1, grid.size() - 1)));
  node.set_work(WorkClass::kResize);
}

void GridSample::lower(const Lowering& node, Emitter& emitter) const {
  const Value sampled =
      emitter.emit(internal::kGridSample,
                   {to_channels_last(emitter, node.input(0), Layout::kChannelsFirst), node.input(1),
                    internal::parameter(interpolation), internal::parameter(padding), align_corners});
  node.set(from_channels_last(emitter, sampled, Layout::kChannelsFirst));
}

void AffineGrid::infer(Inference& node) const {
  const Dimensions images = to_shape(node.integers(1));
  const Dimensions sizes = spatial_sizes(images);
  const std::uint32_t axes = to_size(as_int(sizes.size()));
  if (node.shape(0) != Dimensions{images[0], axes, axes + 1}) {
    invalid("matrices of shape {} do not fit images of shape {}", to_string(node.shape(0)),
            to_string(images));
  }
  const Dimensions shape = joined(joined({images[0]}, sizes), {axes});
  node.set_shape(shape);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(element_count(shape)) * (axes + 1));
}

void AffineGrid::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value matrices = math.real(node.input(0));
  const Dimensions sizes = spatial_sizes(to_shape(node.integers(1)));
  const Dimensions column{extent(sizes, 0, sizes.size()), 1};
  Values coordinates;
  // A grid lists the coordinate of the last spatial axis first, so the axes are visited in reverse.
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    const double size = sizes[axis];
    const double step = 2 / (align_corners ? std::max(size - 1, 1.0) : size);
    const Value positions = math.cast(math.positions(along(axis, sizes.size(), sizes[axis])), matrices.type);
    coordinates.push_back(
        math.broadcast(math.scaled(positions, step, align_corners ? -1 : step / 2 - 1), sizes).as(column));
  }
  // Each point gets a last coordinate of 1, which multiplies the translation column of the matrix.
  node.set(math.matmul(math.extend(math.concatenate(coordinates, 1), /*axis=*/1, /*count=*/1, /*value=*/1),
                       matrices, /*transpose_a=*/false, /*transpose_b=*/true));
}

void RoiAlign::infer(Inference& node) const {
  node.set_shape({node.shape_of_rank(1, 2)[0], node.shape_of_rank(0, 4)[1], to_size(height), to_size(width)});
  node.set_work(WorkClass::kResize);
}

void RoiAlign::lower(const Lowering& node, Emitter& emitter) const {
  const Value pooled =
      emitter.emit(internal::kRoiAlign,
                   {to_channels_last(emitter, node.input(0), Layout::kChannelsFirst), node.input(1),
                    node.input(2), Integers{height, width}, scale, samples, half_pixel, takes_maximum});
  node.set(from_channels_last(emitter, pooled, Layout::kChannelsFirst));
}

}  // namespace nnemu::source::onnx
