#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include "cpu_ref/image/image_loops.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "cpu_ref/internal/window_taps.h"
#include "cpu_ref/math/float16.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::cpu::internal {
namespace {

constexpr float kPoolInfinity = std::numeric_limits<float>::infinity();

// NNAPI's vector loops need undilated windows that each cover part of the input, and they never count
// padding.
bool suits_planar_pool(const op::WindowParameters& parameters, op::Pooling pooling) {
  return pooling != op::Pooling::kNorm &&
         std::ranges::all_of(parameters.axes, [&](const op::SpatialAxis& axis) {
           const auto [taps, stride, dilation, padding] = axis.window;
           const bool counts_padding =
               pooling == op::Pooling::kAverageWithPadding && (padding > 0 || axis.padding_after > 0);
           return dilation == 1 && padding < taps &&
                  (axis.output_size - 1) * stride - padding < axis.input_size && !counts_padding;
         });
}

// Computes any pooling, one output pixel at a time.
class PoolKernel {
 public:
  PoolKernel(const KernelSpec& spec, const op::WindowParameters& parameters, op::Pooling pooling)
      : parameters_(parameters),
        pooling_(pooling),
        power_(op::Arguments(spec).real(8, 2)),
        channels_(parameters.input_channels),
        index_code_(spec.outputs.back().code),
        rounds_sums_(spec.accumulation == Precision::kFloat16) {}

  Status operator()(const KernelCall& call) const {
    auto* const taps = call.scratch.take<std::int64_t>(parameters_.taps());
    const std::size_t pixels = output_pixels(parameters_);
    const std::size_t image_size = input_pixels(parameters_) * channels_;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      find_taps(parameters_, pixel, taps);
      const std::span<const std::int64_t> inside(taps,
                                                 std::remove(taps, taps + parameters_.taps(), kOutsideInput));
      for (std::size_t batch = 0; batch < parameters_.batches; ++batch) {
        const float* image = call.input<float>(0) + batch * image_size;
        const std::size_t first = (batch * pixels + pixel) * channels_;
        float* results = call.output<float>() + first;
        if (pooling_ == op::Pooling::kMaximum) {
          write_maxima(image, inside, results);
          if (call.outputs.size() > 1)
            write_indices(image, inside, results, {call.outputs[1], index_code_}, first);
        } else if (pooling_ == op::Pooling::kNorm) {
          write_norms(image, inside, results);
        } else {
          write_averages(image, inside,
                         pooling_ == op::Pooling::kAverage ? inside.size() : taps_within_padding(pixel),
                         results);
        }
      }
    }
    return {};
  }

 private:
  using Pixels = std::span<const std::int64_t>;

  void write_maxima(const float* image, Pixels window, float* results) const {
    std::fill_n(results, channels_, -kPoolInfinity);
    for (const std::int64_t pixel : window) {
      for (std::size_t channel = 0; channel < channels_; ++channel)
        results[channel] = std::max(results[channel], image[pixel * channels_ + channel]);
    }
  }

  // Writes the position of the first of several equal maxima, or 0 if the window has no maximum.
  void write_indices(const float* image, Pixels window, const float* maxima, IndexWriter indices,
                     std::size_t first) const {
    for (std::size_t channel = 0; channel < channels_; ++channel) {
      const auto found = std::ranges::find_if(
          window, [&](std::int64_t pixel) { return image[pixel * channels_ + channel] == maxima[channel]; });
      indices.set(first + channel, found == window.end() ? 0 : *found);
    }
  }

  void write_norms(const float* image, Pixels window, float* results) const {
    for (std::size_t channel = 0; channel < channels_; ++channel) {
      float sum = 0;
      for (const std::int64_t pixel : window) {
        sum += std::pow(std::abs(image[pixel * channels_ + channel]), power_);
        if (rounds_sums_) sum = round_to_half(sum);
      }
      results[channel] = std::pow(sum, 1 / power_);
    }
  }

  void write_averages(const float* image, Pixels window, std::size_t count, float* results) const {
    std::fill_n(results, channels_, 0.0F);
    for (const std::int64_t pixel : window) {
      add_(results, 1, image + pixel * channels_, results, channels_);
      if (rounds_sums_) round_to_half(results, results, channels_);
    }
    if (count > 0) add_(nullptr, 1 / static_cast<float>(count), results, results, channels_);
  }

  // A last window that was kept by rounding up may reach past the padding, and that part does not count.
  std::size_t taps_within_padding(std::size_t pixel) const {
    std::size_t count = 1;
    for (auto axis = parameters_.axes.rbegin(); axis != parameters_.axes.rend(); ++axis) {
      const auto [taps, stride, dilation, padding] = axis->window;
      const std::int64_t remaining = padding + axis->input_size + axis->padding_after -
                                     static_cast<std::int64_t>(pixel % axis->output_size) * stride;
      count *= std::min(taps, (remaining + dilation - 1) / dilation);
      pixel /= axis->output_size;
    }
    return count;
  }

  op::WindowParameters parameters_;
  op::Pooling pooling_;
  float power_;
  std::size_t channels_;
  OperandCode index_code_;
  bool rounds_sums_;
  WeightedSumLoop add_ = choose_weighted_sum_loop();
};

Result<Kernel> make_general_pool(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(pooling, op::Arguments(spec).choice<op::Pooling>(1));
  NNEMU_TRY_VALUE(parameters, op::WindowParameters::decode(spec));
  const std::optional<ops::Window> window = as_planar_window(parameters);
  if (!window || spec.outputs.size() > 1 || !suits_planar_pool(parameters, pooling))
    return PoolKernel(spec, parameters, pooling);
  KernelSpec planar = spec;
  planar.code = pooling == op::Pooling::kMaximum ? OperationCode::kMaxPool2D : OperationCode::kAveragePool2D;
  return [loop = choose_pool_loop(planar, *window),
          job = Pooling{*window, {-kPoolInfinity, kPoolInfinity}}](const KernelCall& call) {
    loop(job, call);
    return Status();
  };
}

}  // namespace

void add_pool(KernelMakers& all) {
  all[op::kPool] =
      via_conversions(make_general_pool, [](const OperandType& type, Side side, std::size_t position) {
        return position == 0 ? conversion_to(OperandCode::kTensorFloat32, type, side) : std::nullopt;
      });
}

}  // namespace nnemu::cpu::internal
