// The kernels of ROI_ALIGN and ROI_POOLING, which divide each box into a grid of bins and reduce each bin to
// one pixel.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>

#include "cpu_ref/detection/box.h"
#include "cpu_ref/detection/groups.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/multiplier.h"
#include "cpu_ref/math/quantization.h"
#include "cpu_ref/movement/indices.h"
#include "runtime/operations/detection/detection.h"

namespace nnemu::cpu::detection {
namespace {

using RegionAxis = ops::RegionParameters::Axis;

template <class T>
using Channels = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <class T>
using ConstChannels = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

// A box, in units of image cells, together with the image that it refers to.
template <class T>
struct Region {
  Box box;
  const T* image;
  std::size_t width;
  Eigen::Index channels;

  ConstChannels<T> pixel(std::size_t row, std::size_t column) const {
    return {image + (row * width + column) * channels, channels};
  }
};

Box read_box(const OperandView& boxes, std::size_t index) {
  if (!is_quantized(boxes.code())) return Box::at(boxes.as<float>() + 4 * index);
  std::array<float, 4> corners{};
  for (std::size_t corner = 0; corner < corners.size(); ++corner)
    corners[corner] = ops::kBoxScale * boxes.at<std::uint16_t>(4 * index + corner);
  return Box::at(corners.data());
}

Result<Box> box_in_cells(const OperandView& boxes, std::size_t index,
                         const ops::RegionParameters& parameters) {
  const Box given = read_box(boxes, index);
  const float x_scale = 1 / parameters.width.stride;
  const float y_scale = 1 / parameters.height.stride;
  const Box box{given.x1 * x_scale, given.y1 * y_scale, given.x2 * x_scale, given.y2 * y_scale};
  const auto fits = [](double low, double high, const RegionAxis& axis) {
    return 0 <= low && low <= high && high <= axis.size;
  };
  if (fits(box.x1, box.x2, parameters.width) && fits(box.y1, box.y2, parameters.height)) return box;
  return op_failed("box {} is ({}, {}, {}, {}) in cells; its corners must be in order and within {} x {}",
                   index, box.x1, box.y1, box.x2, box.y2, parameters.width.size, parameters.height.size);
}

// Calls `reduce` with each region and a pointer to its output. Inputs 0 to 2 are the images, the boxes and
// each box's image index.
template <class T, class Reduce>
Status for_each_region(const KernelCall& call, const ops::RegionParameters& parameters,
                       const Reduce& reduce) {
  const OperandView& input = call.inputs[0];
  const auto images = values_of<std::int32_t>(call.inputs[2]);
  NNEMU_TRY(check_indices(images, input.dimension(0), "batch_indices"));
  const std::size_t image_size = input.elements() / input.dimension(0);
  const std::uint32_t channels = input.dimension(3);
  const std::size_t output_size = std::size_t{parameters.height.bins} * parameters.width.bins * channels;
  for (std::size_t index = 0; index < images.size(); ++index) {
    NNEMU_TRY_VALUE(box, box_in_cells(call.inputs[1], index, parameters));
    const Region<T> region{box, input.as<T>() + images[index] * image_size, parameters.width.size, channels};
    NNEMU_TRY(reduce(region, call.output<T>() + index * output_size));
  }
  return {};
}

// Returns the range of cells [first, last) that one bin of ROI_POOLING covers along one axis.
std::pair<std::size_t, std::size_t> pooled_cells(float low, float high, const RegionAxis& axis,
                                                 std::size_t bin) {
  const float start = std::round(low);
  const float length = std::max(std::round(high) - start + 1, 1.0F) / static_cast<float>(axis.bins);
  const auto cell = [&](float edge) {
    return std::min<std::size_t>(static_cast<std::size_t>(edge), axis.size);
  };
  return {cell(start + static_cast<float>(bin) * length),
          cell(std::ceil(start + static_cast<float>(bin + 1) * length))};
}

void pool_region(const Region<float>& region, const ops::RegionParameters& parameters, float* output) {
  for (std::size_t bin_y = 0; bin_y < parameters.height.bins; ++bin_y) {
    const auto [top, bottom] = pooled_cells(region.box.y1, region.box.y2, parameters.height, bin_y);
    for (std::size_t bin_x = 0; bin_x < parameters.width.bins; ++bin_x, output += region.channels) {
      const auto [left, right] = pooled_cells(region.box.x1, region.box.x2, parameters.width, bin_x);
      Channels<float> highest(output, region.channels);
      highest.setConstant(top < bottom && left < right ? -std::numeric_limits<float>::infinity() : 0);
      for (std::size_t row = top; row < bottom; ++row) {
        for (std::size_t column = left; column < right; ++column)
          highest = highest.max(region.pixel(row, column));
      }
    }
  }
}

// The positions at which ROI_ALIGN samples a box along one axis.
class SamplePoints {
 public:
  // A point between two cells.
  struct Point {
    std::size_t low;
    std::size_t high;
    float share;  // The interpolation weight of the higher cell.
  };

  SamplePoints(float low, float high, const RegionAxis& axis)
      : start_(low),
        bin_length_(std::max(high - low, 1.0F) / static_cast<float>(axis.bins)),
        count_(axis.samples > 0 ? axis.samples : static_cast<std::size_t>(std::ceil(bin_length_))),
        spacing_(bin_length_ / static_cast<float>(count_)),
        last_cell_(axis.size - 1) {}

  // Returns the number of samples in each bin.
  std::size_t count() const { return count_; }

  Point at(std::size_t bin, std::size_t sample) const {
    const float position =
        start_ + static_cast<float>(bin) * bin_length_ + (static_cast<float>(sample) + 0.5F) * spacing_;
    const auto cell = static_cast<std::size_t>(position);
    if (cell >= last_cell_) return {last_cell_, last_cell_, 0};
    return {cell, cell + 1, position - static_cast<float>(cell)};
  }

 private:
  float start_;
  float bin_length_;
  std::size_t count_;
  float spacing_;
  std::size_t last_cell_;
};

// Averages a bin's samples in floating point.
struct FloatMean {
  using Element = float;
  using Sum = float;

  // Sets the number of samples in each bin. It is called before each region.
  Status expect(std::size_t count) {
    samples = static_cast<float>(count);
    return {};
  }
  static float weight(float share) { return share; }
  static const auto& value(const ConstChannels<float>& pixel) { return pixel; }
  void finish(const Channels<float>& sums, float* output) const {
    Channels<float>(output, sums.size()) = sums / samples;
  }

  float samples = 0;
};

// Averages a bin's samples in integer arithmetic, with 8-bit interpolation weights.
template <class T>
struct QuantizedMean {
  using Element = T;
  using Sum = std::int32_t;
  static constexpr float kFullWeight = 255;
  static constexpr std::size_t kMaxSamples = 32768;  // More samples could overflow a sum.

  Status expect(std::size_t count) {
    if (count > kMaxSamples)
      return op_failed("a bin has {} samples; the limit for 8-bit tensors is {}", count, kMaxSamples);
    const double real = double{input.scale} / kFullWeight / output.scale / static_cast<double>(count);
    if (!(real < 1)) return op_failed("the output's scale of {} is too small for the input's", output.scale);
    multiplier = Multiplier::of(real);
    return {};
  }
  static Sum weight(float share) { return static_cast<Sum>(std::lround(share * kFullWeight)); }
  auto value(const ConstChannels<T>& pixel) const { return pixel.template cast<Sum>() - input.zero_point; }
  void finish(const Channels<Sum>& sums, T* result) const {
    std::transform(sums.begin(), sums.end(), result, [&](Sum sum) {
      return saturate<T>(std::int64_t{output.zero_point} + multiplier.apply(sum, rounding));
    });
  }

  Quantization input;
  Quantization output;
  Rounding rounding;
  Multiplier multiplier;
};

template <class Mean, class T = typename Mean::Element>
Status align_region(const Region<T>& region, const ops::RegionParameters& parameters, Mean mean,
                    Channels<typename Mean::Sum> sums, T* output) {
  const SamplePoints rows(region.box.y1, region.box.y2, parameters.height);
  const SamplePoints columns(region.box.x1, region.box.x2, parameters.width);
  NNEMU_TRY(mean.expect(rows.count() * columns.count()));
  const auto add_sample = [&](SamplePoints::Point y, SamplePoints::Point x) {
    sums += Mean::weight((1 - y.share) * (1 - x.share)) * mean.value(region.pixel(y.low, x.low)) +
            Mean::weight((1 - y.share) * x.share) * mean.value(region.pixel(y.low, x.high)) +
            Mean::weight(y.share * (1 - x.share)) * mean.value(region.pixel(y.high, x.low)) +
            Mean::weight(y.share * x.share) * mean.value(region.pixel(y.high, x.high));
  };
  for (std::size_t bin_y = 0; bin_y < parameters.height.bins; ++bin_y) {
    for (std::size_t bin_x = 0; bin_x < parameters.width.bins; ++bin_x, output += region.channels) {
      sums.setZero();
      for (std::size_t row = 0; row < rows.count(); ++row) {
        for (std::size_t column = 0; column < columns.count(); ++column)
          add_sample(rows.at(bin_y, row), columns.at(bin_x, column));
      }
      mean.finish(sums, output);
    }
  }
  return {};
}

template <class Mean>
Kernel aligning_kernel(const ops::RegionParameters& parameters, const Mean& mean) {
  using T = typename Mean::Element;
  using Sum = typename Mean::Sum;
  return [parameters, mean](const KernelCall& call) {
    const std::uint32_t channels = call.inputs[0].dimension(3);
    const Channels<Sum> sums(call.scratch.take<Sum>(channels), channels);
    return for_each_region<T>(call, parameters, [&](const Region<T>& region, T* output) {
      return align_region(region, parameters, mean, sums, output);
    });
  };
}

}  // namespace

Result<Kernel> make_roi_pooling(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::RegionParameters::decode(spec));
  return [parameters](const KernelCall& call) {
    return for_each_region<float>(call, parameters, [&](const Region<float>& region, float* output) {
      pool_region(region, parameters, output);
      return Status();
    });
  };
}

Result<Kernel> make_roi_align(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::RegionParameters::decode(spec));
  const OperandType& input = *spec.inputs[0].type;
  if (!is_quantized(input.code)) return aligning_kernel(parameters, FloatMean());
  return with_quant8(input.code, [&]<class T>() {
    return aligning_kernel(parameters, QuantizedMean<T>{Quantization::of(input),
                                                        Quantization::of(spec.outputs[0]), spec.rounding});
  });
}

}  // namespace nnemu::cpu::detection
