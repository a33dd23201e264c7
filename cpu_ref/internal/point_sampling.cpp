#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/interpolation.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "runtime/operations/internal/resampling.h"

namespace nnemu::cpu::internal {
namespace {

// The elements along one axis that a point is interpolated from.
struct AxisTaps {
  struct Tap {
    std::size_t index;
    float weight;
  };
  std::array<Tap, 4> taps = {};
  std::size_t count = 0;

  void add(std::int64_t index, double weight) {
    taps[count++] = {static_cast<std::size_t>(index), static_cast<float>(weight)};
  }
  std::span<const Tap> all() const { return {taps.data(), count}; }
};

class GridSampleKernel {
 public:
  GridSampleKernel(const KernelSpec& spec, op::Interpolation interpolation, op::GridPadding padding)
      : input_(spec.inputs[0].dimensions()),
        interpolation_(interpolation),
        padding_(padding),
        align_corners_(op::Arguments(spec).flag(4)),
        points_(op::elements_between(spec.outputs[0].dimensions, 1, input_.size() - 1)) {}

  // Input 1 is the grid. It lists each point's coordinates from the innermost axis outwards, so they are read
  // in reverse.
  Status operator()(const KernelCall& call) const {
    const std::size_t axes = input_.size() - 2;
    const std::span taps(call.scratch.take<AxisTaps>(axes), axes);
    for (std::size_t point = 0; point < input_[0] * points_; ++point) {
      for (std::size_t axis = 0; axis < axes; ++axis)
        taps[axis] = taps_at(call.input<float>(1)[(point + 1) * axes - 1 - axis], input_[axis + 1]);
      float* results = call.output<float>() + point * input_.back();
      std::fill_n(results, input_.back(), 0.0F);
      accumulate(call.input<float>(0), taps, point / points_, 1, results);
    }
    return {};
  }

 private:
  // A coordinate of -1 is the start of the axis, and 1 is its end.
  AxisTaps taps_at(float coordinate, std::int64_t size) const {
    constexpr double kFarOutside = 1e15;
    const auto last = static_cast<double>(size - 1);
    const double margin = align_corners_ ? 0 : 0.5;
    double position = (coordinate + 1.0) / 2 * (last + 2 * margin) - margin;
    position = std::isnan(position) ? -kFarOutside : std::clamp(position, -kFarOutside, kFarOutside);
    if (padding_ == op::GridPadding::kBorder && (position < -margin || position > last + margin))
      position = std::clamp(position, 0.0, last);

    AxisTaps taps;
    const auto add = [&](double index, double weight) {
      const std::int64_t source = padded_index(static_cast<std::int64_t>(index), size);
      if (source >= 0 && source < size) taps.add(source, weight);
    };
    if (interpolation_ == op::Interpolation::kNearest) {
      add(std::nearbyint(static_cast<float>(position)), 1);
      return taps;
    }
    const int radius = interpolation_radius(interpolation_);
    for (int offset = 1 - radius; offset <= radius; ++offset) {
      const double index = std::floor(position) + offset;
      add(index, interpolation_weight(interpolation_, index - position, -0.75));
    }
    return taps;
  }

  std::int64_t padded_index(std::int64_t index, std::int64_t size) const {
    if (padding_ == op::GridPadding::kZeros) return index;
    const op::PadMode reflection = align_corners_ ? op::PadMode::kReflect : op::PadMode::kSymmetric;
    return padding_source(padding_ == op::GridPadding::kBorder ? op::PadMode::kEdge : reflection, index,
                          size);
  }

  // `position` is the row-major position in the axes that come before those of `taps`.
  void accumulate(const float* input, std::span<const AxisTaps> taps, std::size_t position, float weight,
                  float* results) const {
    if (taps.empty()) return add_(results, weight, input + position * input_.back(), results, input_.back());
    const std::size_t size = input_[input_.size() - 1 - taps.size()];
    for (const AxisTaps::Tap& tap : taps.front().all())
      accumulate(input, taps.subspan(1), position * size + tap.index, weight * tap.weight, results);
  }

  Dimensions input_;
  op::Interpolation interpolation_;
  op::GridPadding padding_;
  bool align_corners_;
  std::size_t points_;  // The number of points in one image.
  WeightedSumLoop add_ = choose_weighted_sum_loop();
};

Result<Kernel> make_grid_sample(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(interpolation, op::Arguments(spec).choice<op::Interpolation>(2));
  NNEMU_TRY_VALUE(padding, op::Arguments(spec).choice<op::GridPadding>(3));
  return GridSampleKernel(spec, interpolation, padding);
}

// One axis of a box, divided into cells that each have the same number of samples.
struct BoxAxis {
  float start = 0;
  float cell_size = 0;
  float samples = 0;
  std::int64_t input_size = 0;

  // A sample more than one pixel outside the image has no weight.
  AxisTaps taps(std::size_t cell, std::size_t sample) const {
    const auto last = static_cast<float>(input_size - 1);
    const float position =
        start + (static_cast<float>(cell) + (static_cast<float>(sample) + 0.5F) / samples) * cell_size;
    const bool is_near = position >= -1 && position <= last + 1;
    const float inside = is_near ? std::clamp(position, 0.0F, last) : 0;
    const std::int64_t low = std::min(static_cast<std::int64_t>(inside), input_size - 1);
    AxisTaps result;
    result.add(low, is_near ? 1 - (inside - static_cast<float>(low)) : 0);
    result.add(std::min(low + 1, input_size - 1), inside - static_cast<float>(low));
    return result;
  }
};

class RoiAlignKernel {
 public:
  RoiAlignKernel(const KernelSpec& spec, const op::Arguments& arguments)
      : input_(spec.inputs[0].dimensions()),
        output_(spec.outputs[0].dimensions),
        scale_(arguments.real(4)),
        samples_(arguments.integer(5)),
        half_pixel_(arguments.flag(6)),
        maximum_(arguments.flag(7)) {}

  Status operator()(const KernelCall& call) const {
    constexpr float kMaxSamples = 4096;
    const std::span<const std::int64_t> images = read_indices(call, 2);
    float* results = call.output<float>();
    for (std::size_t box = 0; box < images.size(); ++box) {
      if (images[box] < 0 || images[box] >= input_[0])
        return op_failed("box {} refers to image {}, but there are {}", box, images[box], input_[0]);
      const float* corners = call.input<float>(1) + 4 * box;
      const BoxAxis down = divide(corners[1], corners[3], 1);
      const BoxAxis across = divide(corners[0], corners[2], 2);
      if (!(down.samples <= kMaxSamples && across.samples <= kMaxSamples))
        return op_failed("box {} needs more than {} samples along each side of a cell", box, kMaxSamples);
      const float* image = call.input<float>(0) + images[box] * op::elements_from(input_, 1);
      for (std::size_t cell = 0; cell < std::size_t{output_[1]} * output_[2]; ++cell, results += input_[3])
        pool_cell(image, down, across, cell, results);
    }
    return {};
  }

 private:
  BoxAxis divide(float low, float high, std::size_t axis) const {
    const float size = half_pixel_ ? (high - low) * scale_ : std::max((high - low) * scale_, 1.0F);
    const float cell_size = size / static_cast<float>(output_[axis]);
    return {low * scale_ - (half_pixel_ ? 0.5F : 0), cell_size,
            samples_ > 0 ? static_cast<float>(samples_) : std::max(std::ceil(cell_size), 0.0F), input_[axis]};
  }

  // As ONNX defines it, the maximum is taken over the weighted pixels and not over the interpolated samples.
  void pool_cell(const float* image, const BoxAxis& down, const BoxAxis& across, std::size_t cell,
                 float* results) const {
    const std::size_t channels = input_[3];
    const auto columns = static_cast<std::size_t>(across.samples);
    const std::size_t samples = static_cast<std::size_t>(down.samples) * columns;
    std::fill_n(results, channels, maximum_ && samples > 0 ? -std::numeric_limits<float>::infinity() : 0.0F);
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const AxisTaps ys = down.taps(cell / output_[2], sample / columns);
      const AxisTaps xs = across.taps(cell % output_[2], sample % columns);
      for (const AxisTaps::Tap& y : ys.all()) {
        for (const AxisTaps::Tap& x : xs.all()) {
          const float* pixel = image + (y.index * input_[2] + x.index) * channels;
          const float weight = y.weight * x.weight;
          if (maximum_) {
            for (std::size_t i = 0; i < channels; ++i) results[i] = std::max(results[i], weight * pixel[i]);
          } else {
            add_(results, weight / static_cast<float>(samples), pixel, results, channels);
          }
        }
      }
    }
  }

  Dimensions input_;
  Dimensions output_;
  float scale_;
  std::int32_t samples_;
  bool half_pixel_;
  bool maximum_;
  WeightedSumLoop add_ = choose_weighted_sum_loop();
};

Result<Kernel> make_roi_align(const KernelSpec& spec) { return RoiAlignKernel(spec, op::Arguments(spec)); }

}  // namespace

void add_point_sampling(KernelMakers& all) {
  all[op::kGridSample] = via_floats(make_grid_sample);
  all[op::kRoiAlign] = via_floats(make_roi_align);
}

}  // namespace nnemu::cpu::internal
