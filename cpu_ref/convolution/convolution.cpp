// Maps the four convolution operations to GEMMs.

#include "runtime/operations/convolution/convolution.h"

#include <algorithm>

#include "cpu_ref/adapters.h"
#include "cpu_ref/convolution/products.h"
#include "cpu_ref/families.h"
#include "cpu_ref/gemm/gemm.h"

namespace nnemu::cpu {
namespace {

// Returns the GEMM of a filter [outputs, height, width, 1] with each image, one channel at a time.
GemmGeometry channelwise_gemm(const ops::Window& window) {
  GemmGeometry geometry = grouped_gemm(window, 1);
  // With a single input channel, the ordinary GEMM gives the same result and is faster.
  if (window.input.channels > 1)
    geometry.columns.per_channel = window.output.channels / window.input.channels;
  geometry.depth.size = 1;
  geometry.horizontal.weight_step = 1;
  geometry.vertical.weight_step = window.horizontal.taps;
  geometry.columns.weight_step = window.vertical.taps * window.horizontal.taps;
  return geometry;
}

// Returns the per-channel GEMM for DEPTHWISE_CONV_2D's filter layout, [1, height, width, outputs].
GemmGeometry depthwise_gemm(const ops::Window& window) {
  GemmGeometry geometry = channelwise_gemm(window);
  geometry.horizontal.weight_step *= window.output.channels;
  geometry.vertical.weight_step *= window.output.channels;
  geometry.columns.weight_step = 1;
  return geometry;
}

// One phase of a transposed convolution along one axis (its sub-pixel decomposition). Every stride-th output
// uses the same taps: those from `first_tap` on, a stride apart. In reverse order, those taps form an
// ordinary convolution with stride 1.
struct Phase {
  Phase(const SpatialAxis& whole, std::int64_t first_tap) : sweep(whole) {
    const auto [all_taps, stride, dilation, padding] = whole.window;
    const std::int64_t taps = (all_taps - first_tap + stride - 1) / stride;
    const std::int64_t first_output = ((first_tap - padding) % stride + stride) % stride;
    // The last input that `first_output` reads.
    const std::int64_t last_input = (first_output + padding - first_tap) / stride;
    sweep.window = {.taps = taps, .dilation = dilation, .padding = (taps - 1) * dilation - last_input};
    sweep.outputs = (whole.outputs - first_output + stride - 1) / stride;
    sweep.weight_step *= -stride;
    sweep.output_step *= stride;
    weight_offset = (first_tap + (taps - 1) * stride) * whole.weight_step;
    output_offset = first_output * whole.output_step;
  }

  SpatialAxis sweep;
  // The offsets, in elements, of the phase's first weight and first output. That weight belongs to the
  // phase's last tap, because the taps are reversed.
  std::size_t weight_offset;
  std::size_t output_offset;
};

// Returns a GEMM that writes only the bias to the whole output.
GemmGeometry bias_only_gemm(GemmGeometry geometry) {
  for (SpatialAxis* sweep : {&geometry.vertical, &geometry.horizontal})
    *sweep = {.inputs = sweep->outputs, .outputs = sweep->outputs, .output_step = sweep->output_step};
  geometry.depth.size = 0;
  return geometry;
}

Result<Kernel> make_convolution(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(convolution, ops::ConvolutionParameters::decode(spec));
  NNEMU_TRY_VALUE(description, describe_convolution(spec.code, convolution));
  return gemm_kernel(spec, std::move(description));
}

}  // namespace

Result<GemmDescription> describe_convolution(OperationCode code,
                                             const ops::ConvolutionParameters& convolution) {
  const auto& [window, groups, activation] = convolution;
  if (code == OperationCode::kDepthwiseConv2D) return GemmDescription{{depthwise_gemm(window)}, activation};
  if (code != OperationCode::kTransposeConv2D)
    return GemmDescription{{convolution_gemm(window, groups)}, activation};
  NNEMU_TRY_VALUE(geometries, transposed_convolution_gemms(window, 1));
  return GemmDescription{std::move(geometries), activation};
}

// Returns the GEMM of a filter [outputs, height, width, depth] with each group of channels of each image.
GemmGeometry grouped_gemm(const ops::Window& window, std::size_t groups) {
  const auto& [input, output, vertical, horizontal, nchw] = window;
  const std::ptrdiff_t input_pixel = input.channels;
  const std::ptrdiff_t output_pixel = output.channels;
  const std::size_t depth = input.channels / groups;
  const std::size_t columns = output.channels / groups;
  const auto tap = static_cast<std::ptrdiff_t>(depth);
  const std::ptrdiff_t filter = vertical.taps * horizontal.taps * tap;
  GemmGeometry geometry{.vertical = {vertical, input.height, output.height, input.width * input_pixel,
                                     horizontal.taps * tap, output.width * output_pixel},
                        .horizontal = {horizontal, input.width, output.width, input_pixel, tap, output_pixel},
                        .depth = {.size = depth},
                        .columns = {.size = columns, .weight_step = filter},
                        .matrices = {.count = groups, .step = columns * filter}};

  // If each output line depends only on the same input line, the batch can be treated as one tall image.
  std::size_t images = input.batches;
  if (vertical.taps == 1 && vertical.stride == 1 && vertical.padding == 0 && input.height == output.height) {
    geometry.vertical.inputs = geometry.vertical.outputs = std::int64_t{input.batches} * input.height;
    images = 1;
  }
  const std::size_t input_image = input.height * geometry.vertical.input_step;
  const std::size_t output_image = output.height * geometry.vertical.output_step;
  geometry.planes = {.outer = {images, {.input = input_image, .output = output_image}},
                     .inner = {groups, {.input = depth, .output = columns, .matrix = 1, .channel = columns}}};
  return geometry;
}

GemmGeometry convolution_gemm(const ops::Window& window, std::size_t groups) {
  return groups == window.input.channels ? channelwise_gemm(window) : grouped_gemm(window, groups);
}

Result<std::vector<GemmGeometry>> transposed_convolution_gemms(const ops::Window& window,
                                                               std::size_t groups) {
  const ops::WindowAxis& vertical = window.vertical;
  const ops::WindowAxis& horizontal = window.horizontal;
  const std::int64_t phases_down = std::min(vertical.taps, vertical.stride);
  const std::int64_t phases_across = std::min(horizontal.taps, horizontal.stride);
  // Limit the phases, because each needs over a kilobyte of set-up data even if it has only one byte of
  // weights.
  constexpr std::int64_t kMaxPhases = 1 << 16;
  if (phases_down * phases_across > kMaxPhases) {
    return op_failed("{} x {} taps of the filter lie within one stride; the most allowed is {} in all",
                     phases_down, phases_across, kMaxPhases);
  }
  std::vector<GemmGeometry> geometries;
  // If the filter is shorter than the stride, no tap reaches some outputs. A first GEMM gives them the bias.
  const bool leaves_gaps = vertical.taps < vertical.stride || horizontal.taps < horizontal.stride;
  // All the GEMMs must have the same columns, and that first one cannot be depthwise.
  const GemmGeometry whole = leaves_gaps ? grouped_gemm(window, groups) : convolution_gemm(window, groups);
  if (leaves_gaps) geometries.push_back(bias_only_gemm(whole));

  for (std::int64_t y = 0; y < phases_down; ++y) {
    for (std::int64_t x = 0; x < phases_across; ++x) {
      const Phase down(whole.vertical, y);
      const Phase across(whole.horizontal, x);
      GemmGeometry& geometry = geometries.emplace_back(whole);
      geometry.vertical = down.sweep;
      geometry.horizontal = across.sweep;
      geometry.matrices.first = down.weight_offset + across.weight_offset;
      geometry.planes.first.output = down.output_offset + across.output_offset;
    }
  }
  return geometries;
}

void add_convolutions(KernelMakers& all) {
  for (const OperationCode code : {OperationCode::kConv2D, OperationCode::kDepthwiseConv2D,
                                   OperationCode::kGroupedConv2D, OperationCode::kTransposeConv2D}) {
    all[code] = via_nhwc(via_float32(make_convolution));
  }
}

}  // namespace nnemu::cpu
