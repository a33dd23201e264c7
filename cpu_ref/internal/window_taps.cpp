#include "cpu_ref/internal/window_taps.h"

namespace nnemu::cpu::internal {
namespace {

std::int64_t input_position(const ops::internal::SpatialAxis& axis, bool transposed, std::int64_t output,
                            std::int64_t tap) {
  const auto [taps, stride, dilation, padding] = axis.window;
  std::int64_t position = output * stride - padding + tap * dilation;
  if (transposed) {
    const std::int64_t spread = output + padding - tap * dilation;
    position = spread % stride == 0 ? spread / stride : kOutsideInput;
  }
  return position >= 0 && position < axis.input_size ? position : kOutsideInput;
}

}  // namespace

std::optional<ops::Window> as_planar_window(const ops::internal::WindowParameters& parameters) {
  if (parameters.axes.size() > 2) return std::nullopt;
  // A single axis becomes the vertical one, because the GEMM keeps its working set small by bands of lines.
  const ops::internal::SpatialAxis& vertical = parameters.axes.front();
  const ops::internal::SpatialAxis horizontal =
      parameters.axes.size() == 2 ? parameters.axes.back() : ops::internal::SpatialAxis();
  return ops::Window{
      {parameters.batches, vertical.input_size, horizontal.input_size, parameters.input_channels},
      {parameters.batches, vertical.output_size, horizontal.output_size, parameters.output_channels},
      vertical.window,
      horizontal.window};
}

std::size_t input_pixels(const ops::internal::WindowParameters& parameters) {
  std::size_t count = 1;
  for (const ops::internal::SpatialAxis& axis : parameters.axes) count *= axis.input_size;
  return count;
}

std::size_t output_pixels(const ops::internal::WindowParameters& parameters) {
  std::size_t count = 1;
  for (const ops::internal::SpatialAxis& axis : parameters.axes) count *= axis.output_size;
  return count;
}

// The list is built from the innermost axis outwards, and each axis repeats it once for each of its taps. The
// first tap is handled last, because it overwrites the entries that the others are made from.
void find_taps(const ops::internal::WindowParameters& parameters, std::size_t output_pixel,
               std::int64_t* pixels) {
  pixels[0] = 0;
  std::int64_t count = 1;
  std::int64_t stride = 1;
  for (auto axis = parameters.axes.rbegin(); axis != parameters.axes.rend(); ++axis) {
    const auto output = static_cast<std::int64_t>(output_pixel % axis->output_size);
    for (std::int64_t tap = axis->window.taps; tap-- > 0;) {
      const std::int64_t position = input_position(*axis, parameters.transposed, output, tap);
      for (std::int64_t i = 0; i < count; ++i)
        pixels[tap * count + i] = position == kOutsideInput || pixels[i] == kOutsideInput
                                      ? kOutsideInput
                                      : position * stride + pixels[i];
    }
    output_pixel /= axis->output_size;
    count *= axis->window.taps;
    stride *= axis->input_size;
  }
}

}  // namespace nnemu::cpu::internal
