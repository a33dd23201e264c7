#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>
#include "cpu_ref/buffer.h"
#include "cpu_ref/convolution/products.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/window_taps.h"
#include "cpu_ref/internal/zero_points.h"
#include "cpu_ref/strided/run_copier.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::cpu::internal {
namespace {

constexpr std::size_t kConvolutionBias = 2;

Gemm::Operands gemm_operands(const KernelSpec& spec, const op::WindowParameters& parameters) {
  return {*spec.inputs[0].type,  spec.inputs[1],    spec.outputs[0],
          parameters.activation, spec.accumulation, spec.rounding};
}

// Computes any convolution of 32-bit values with im2col: it writes out the windows of some output pixels as
// the rows of a matrix, and multiplies that by the filter.
class Im2colKernel {
 public:
  Im2colKernel(const KernelSpec& spec, const op::WindowParameters& parameters)
      : parameters_(parameters),
        has_bias_(spec.code != op::kIntegerConvolution),
        all_rows_(parameters.batches * output_pixels(parameters)),
        row_words_(parameters.taps() * parameters.input_channels),
        rows_(std::min(all_rows_, std::max(kMinRows, kMatrixWords / row_words_))),
        gemm_({product(spec.inputs[0].code())}, gemm_operands(spec, parameters)) {
    const std::size_t pixels = output_pixels(parameters);
    if (pixels > kMostKeptTaps / parameters.taps()) return;
    kept_taps_.resize(pixels * parameters.taps());
    for (std::size_t pixel = 0; pixel < pixels; ++pixel)
      find_taps(parameters, pixel, &kept_taps_[pixel * parameters.taps()]);
  }

  Status operator()(const KernelCall& call) const {
    auto* const matrix = call.scratch.take<std::uint32_t>(rows_ * row_words_);
    auto* const taps = call.scratch.take<std::int64_t>(parameters_.taps());
    for (std::size_t next = 0; next < all_rows_; next += rows_) {
      const std::size_t first =
          std::min(next, all_rows_ - rows_);  // The last matrix overlaps the one before.
      for (std::size_t row = 0; row < rows_; ++row)
        write_row(call.input<std::uint32_t>(0), first + row, taps, matrix + row * row_words_);
      gemm_scratch_->reset();
      gemm_.run({matrix, call.inputs[1].data, has_bias_ ? optional_input(call, kConvolutionBias) : nullptr,
                 call.output<std::uint32_t>() + first * parameters_.output_channels},
                *gemm_scratch_);
    }
    return {};
  }

 private:
  static constexpr std::size_t kMatrixWords = 32 << 10;  // The matrix stays in a second-level cache.
  static constexpr std::size_t kMinRows = 48;  // With fewer rows, loading the filter would dominate.
  static constexpr std::size_t kMostKeptTaps = 1 << 18;

  // A row holds the pixels of one window side by side. The matrix is therefore an image that a planar filter
  // of one line covers from side to side, and groups and depthwise filters get their usual microkernels.
  GemmGeometry product(OperandCode code) const {
    const auto rows = static_cast<std::uint32_t>(rows_);
    const auto taps = static_cast<std::uint32_t>(parameters_.taps());
    const ops::Window window{{1, rows, taps, parameters_.input_channels},
                             {1, rows, 1, parameters_.output_channels},
                             {},
                             {.taps = taps}};
    return code == ops::kI32 ? grouped_gemm(window, parameters_.groups)
                             : convolution_gemm(window, parameters_.groups);
  }

  void write_row(const std::uint32_t* input, std::size_t row, std::int64_t* taps, std::uint32_t* to) const {
    const std::size_t pixels = all_rows_ / parameters_.batches;
    const std::size_t channels = parameters_.input_channels;
    const std::size_t count = row_words_ / channels;
    if (kept_taps_.empty()) find_taps(parameters_, row % pixels, taps);
    const std::span<const std::int64_t> window(kept_taps_.empty() ? taps : &kept_taps_[row % pixels * count],
                                               count);
    input += row / pixels * input_pixels(parameters_) * channels;
    std::fill_n(to, row_words_, 0U);
    with_run_copier(channels * sizeof *input, [&](const auto& copy) {
      for (std::size_t tap = 0; tap < count; ++tap) {
        if (window[tap] == kOutsideInput) continue;
        copy(reinterpret_cast<const std::byte*>(input + window[tap] * channels),
             reinterpret_cast<std::byte*>(to + tap * channels));
      }
    });
  }

  op::WindowParameters parameters_;
  bool has_bias_;
  std::size_t all_rows_;
  std::size_t row_words_;
  std::size_t rows_;  // The number of rows in one matrix.
  Gemm gemm_;
  // It has the taps of every output pixel, unless they are too many. Finding them takes longer than copying
  // a few channels.
  std::vector<std::int64_t> kept_taps_;
  // The GEMM takes new scratch memory for each matrix. It needs a buffer of its own, because the executor's
  // cannot be reset while a kernel runs.
  std::shared_ptr<ScratchBuffer> gemm_scratch_ = std::make_shared<ScratchBuffer>();
};

Result<Kernel> make_general_convolution(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, op::WindowParameters::decode(spec));
  const std::optional<ops::Window> window = as_planar_window(parameters);
  const auto has_phases = [](const op::SpatialAxis& axis) {
    return axis.window.stride == 1 || axis.window.dilation == 1;
  };
  if (!window || spec.inputs[0].code() == ops::kI32 ||
      (parameters.transposed && !std::ranges::all_of(parameters.axes, has_phases)))
    return Im2colKernel(spec, parameters);

  NNEMU_TRY_VALUE(products, parameters.transposed
                                ? transposed_convolution_gemms(*window, parameters.groups)
                                : std::vector{convolution_gemm(*window, parameters.groups)});
  return [gemm = Gemm(std::move(products), gemm_operands(spec, parameters)),
          has_bias = spec.code != op::kIntegerConvolution](const KernelCall& call) {
    gemm.run({call.inputs[0].data, call.inputs[1].data,
              has_bias ? optional_input(call, kConvolutionBias) : nullptr, call.outputs[0]},
             call.scratch);
    return Status();
  };
}

Result<Kernel> make_integer_convolution(const KernelSpec& spec) {
  const Dimensions& filter = spec.inputs[1].dimensions();
  const bool is_planar = filter.size() <= 4;
  // Input 2 holds the image's zero point. Input 8 holds the filter's, and may have one for each output
  // channel.
  return apply_zero_points(spec, {2, 1}, {8, op::elements_from(filter, 1)}, is_planar,
                           make_general_convolution);
}

}  // namespace

void add_convolutions(KernelMakers& all) {
  all[op::kConvolution] = all[op::kTransposedConvolution] = via_floats(make_general_convolution);
  all[op::kIntegerConvolution] = make_integer_convolution;
}

}  // namespace nnemu::cpu::internal
