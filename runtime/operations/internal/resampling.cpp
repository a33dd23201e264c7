#include "runtime/operations/internal/resampling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

enum ResizeInput : std::size_t {
  kSizes = 1,
  kScales,
  kResizedAxes,
  kInterpolation,
  kCoordinates,
  kRounding,
  kAspectPolicy,
  kAntialias,
  kExcludeOutside,
  kCubicCoefficient,
  kRegion,
  kOutsideValue,
};

Status set_output_size(ResamplingParameters::Axis& axis, double exact, double rounded) {
  if (!(rounded >= 0 && rounded <= std::numeric_limits<std::uint32_t>::max()) ||
      (axis.input_size == 0 && rounded > 0))
    return op_failed("axis {} cannot be resized from {} to {}", axis.axis, axis.input_size, exact);
  axis.exact_size = exact;
  axis.output_size = static_cast<std::uint32_t>(rounded);
  return {};
}

Status resize_to_sizes(const Arguments& arguments, std::span<ResamplingParameters::Axis> axes) {
  NNEMU_TRY_VALUE(sizes, arguments.list_of(kSizes, axes.size()));
  NNEMU_TRY_VALUE(policy, arguments.choice<AspectPolicy>(kAspectPolicy));
  std::vector<double> scales;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const auto size = static_cast<double>(sizes[at]);
    NNEMU_TRY(set_output_size(axes[at], size, size));
    scales.push_back(size / std::max(axes[at].input_size, 1U));
  }
  if (policy == AspectPolicy::kStretch) return {};
  const double scale =
      policy == AspectPolicy::kNotLarger ? std::ranges::min(scales) : std::ranges::max(scales);
  for (ResamplingParameters::Axis& axis : axes)
    NNEMU_TRY(set_output_size(axis, scale * axis.input_size, std::round(scale * axis.input_size)));
  return {};
}

Status resize_by_scales(const Arguments& arguments, std::span<ResamplingParameters::Axis> axes) {
  if (!arguments.has(kScales)) return op_failed("it has neither sizes nor scales");
  NNEMU_TRY(arguments.require_elements(kScales, axes.size()));
  const std::vector<float> scales = arguments.reals(kScales);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    // The size is rounded from a float32 product, so that 0.7 times 10 is 7.
    const float size = scales[at] * static_cast<float>(axes[at].input_size);
    NNEMU_TRY(set_output_size(axes[at], double{scales[at]} * axes[at].input_size, std::floor(size)));
  }
  return {};
}

Status infer_resize(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(resize, ResamplingParameters::decode(operation));
  if (resize.interpolation != Interpolation::kNearest) NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY(require_result_like_first(operation));
  outputs[0].dimensions = operation.inputs[0].dimensions();
  for (const ResamplingParameters::Axis& axis : resize.axes)
    outputs[0].dimensions[axis.axis] = axis.output_size;
  return {};
}

Status require_pixels_to_sample(const OperationView& operation) {
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY(require_kinds(operation, kReals));
  if (std::find(shape.begin() + 1, shape.end(), 0U) == shape.end()) return {};
  return op_failed("the input has shape {}; only its batch may be empty", to_string(shape));
}

Status infer_grid_sample(const OperationView& operation, std::span<OperandType> outputs) {
  constexpr std::size_t kMaxSpatialAxes = 4;  // Each axis multiplies the points read for one sample.
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.choice<Interpolation>(2));
  NNEMU_TRY(arguments.choice<GridPadding>(3));
  NNEMU_TRY(arguments.require_rank_at_least(0, 3));
  NNEMU_TRY(require_pixels_to_sample(operation));
  const Dimensions& input = operation.inputs[0].dimensions();
  if (input.size() - 2 > kMaxSpatialAxes)
    return op_failed("the input has more than {} spatial axes", kMaxSpatialAxes);
  NNEMU_TRY(require_input_rank(operation, 1, input.size()));
  // The grid must have the input's batch size, and one coordinate for each spatial axis. The output has the
  // same shape, but with the input's channels in place of the coordinates.
  Dimensions& shape = outputs[0].dimensions = operation.inputs[1].dimensions();
  shape.front() = input.front();
  shape.back() = static_cast<std::uint32_t>(input.size() - 2);
  NNEMU_TRY(require_input_shape(operation, 1, shape));
  shape.back() = input.back();
  return {};
}

Status infer_roi_align(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY(require_input_rank(operation, 0, 4));
  NNEMU_TRY(require_pixels_to_sample(operation));
  const auto boxes = static_cast<std::uint32_t>(operation.inputs[2].elements());
  NNEMU_TRY(require_input_shape(operation, 1, {boxes, 4}));
  NNEMU_TRY(require_input_not_negative(operation, 5));
  NNEMU_TRY_VALUE(listed, arguments.list_of(3, 2));
  NNEMU_TRY_VALUE(size, to_dimensions(listed));
  outputs[0].dimensions = {boxes, size[0], size[1], operation.inputs[0].dimension(3)};
  return {};
}

}  // namespace

Result<ResamplingParameters> ResamplingParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axes, arguments.axes(kResizedAxes, shape.size()));
  NNEMU_TRY_VALUE(interpolation, arguments.choice<Interpolation>(kInterpolation));
  NNEMU_TRY_VALUE(coordinates, arguments.choice<ResizeCoordinates>(kCoordinates));
  NNEMU_TRY_VALUE(rounding, arguments.choice<NearestRounding>(kRounding));
  ResamplingParameters resize{.interpolation = interpolation,
                              .coordinates = coordinates,
                              .rounding = rounding,
                              .antialias = arguments.flag(kAntialias),
                              .exclude_outside = arguments.flag(kExcludeOutside),
                              .cubic_coefficient = arguments.real(kCubicCoefficient, -0.75F),
                              .outside_value = arguments.real(kOutsideValue)};
  for (const std::size_t axis : axes) resize.axes.push_back({axis, shape[axis]});
  NNEMU_TRY(arguments.list(kSizes).empty() ? resize_by_scales(arguments, resize.axes)
                                           : resize_to_sizes(arguments, resize.axes));

  const std::vector<float> region = arguments.reals(kRegion);
  if (coordinates != ResizeCoordinates::kRegion || region.empty()) return resize;
  NNEMU_TRY(arguments.require_elements(kRegion, 2 * axes.size()));
  for (std::size_t at = 0; at < axes.size(); ++at) {
    resize.axes[at].region_start = region[at];
    resize.axes[at].region_end = region[axes.size() + at];
  }
  return resize;
}

void add_resampling(Definitions& all) {
  const Slot input = tensor("input");
  define(all, kResize, "resize",
         {input, integer_list("sizes").omissible(), tensor("scales", kF32).parameter().omissible(),
          integer_list("axes").omissible(), integer("interpolation"), integer("coordinates"),
          optional(integer("rounding")), optional(integer("aspect_policy")), optional(boolean("antialias")),
          optional(boolean("exclude_outside")), optional(float32("cubic_coefficient")),
          optional(tensor("region", kF32).parameter()), optional(float32("outside_value"))},
         {any_tensor("output")}, infer_resize);
  define(all, kGridSample, "grid_sample",
         {input, real_tensor("grid"), integer("interpolation"), integer("padding"), boolean("align_corners")},
         {real_tensor("output")}, infer_grid_sample);
  define(all, kRoiAlign, "roi_align",
         {input, real_tensor("boxes"), index_tensor("batch_indices"), integer_list("size"), float32("scale"),
          integer("samples"), boolean("half_pixel"), boolean("maximum")},
         {real_tensor("output")}, infer_roi_align);
}

}  // namespace nnemu::ops::internal
