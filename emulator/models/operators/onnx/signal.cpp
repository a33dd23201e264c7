#include "emulator/models/operators/onnx/signal.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "emulator/models/operators/onnx/math.h"
#include "runtime/operations/internal/linear_algebra.h"

namespace nnemu::source::onnx {
namespace {

// A fast transform takes about 2 n log2(n) multiply-adds.
void set_fourier_work(Inference& node, double transforms, double length) {
  node.set_work(WorkClass::kOther, transforms * 2 * length * std::log2(std::max(length, 2.0)));
}

std::uint32_t positive_size(std::int64_t size, std::string_view noun) {
  if (size <= 0) invalid("its {} is {}", noun, size);
  return to_size(size);
}

std::uint32_t frame_length(const NodeView& node) {
  if (node.has_input(2)) return positive_size(node.shape_of_rank(2, 1)[0], "window's length");
  return positive_size(node.has_input(3) ? node.integer(3) : std::int64_t{node.dimension(0, 1)},
                       "frame length");
}

double to_mels(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double to_hertz(double mels) { return 700 * (std::pow(10, mels / 2595) - 1); }

}  // namespace

void FourierTransform::infer(Inference& node) const {
  const std::size_t axis = node.axis(2, node.rank(0));
  if (axis + 1 == node.rank(0))
    invalid("it cannot transform the last axis, which holds the parts of a number");
  const bool gives_real_signal = inverse && one_sided;
  const std::int64_t size = node.shape(0)[axis];
  const std::int64_t implied = gives_real_signal ? 2 * (size - 1) : size;
  const std::uint32_t length = positive_size(node.has_input(1) ? node.integer(1) : implied, "length");
  Dimensions shape = with_size(node.shape(0), axis, one_sided && !inverse ? length / 2 + 1 : length);
  shape.back() = gives_real_signal ? 1 : 2;
  node.set_shape(shape);
  set_fourier_work(node, extent(with_size(shape, axis, 1), 0, shape.size() - 1), length);
}

void FourierTransform::lower(const Lowering& node, Emitter& emitter) const {
  node.set(emitter.emit(
      internal::kFourierTransform,
      {node.input(0), Integers{as_int(node.axis(2, node.rank(0)))},
       or_omitted(node.has_input(1) ? Integers{node.integer(1)} : Integers{}), inverse, one_sided}));
}

void ShortTimeFourierTransform::infer(Inference& node) const {
  const std::uint32_t length = frame_length(node);
  const std::uint32_t samples = node.dimension(0, 1);
  if (samples < length) invalid("a signal of {} samples is shorter than a frame of {}", samples, length);
  const std::uint32_t frames = (samples - length) / positive_size(node.integer(1), "step") + 1;
  node.set_shape({node.dimension(0, 0), frames, one_sided ? length / 2 + 1 : length, 2});
  set_fourier_work(node, static_cast<double>(node.dimension(0, 0)) * frames, length);
}

void ShortTimeFourierTransform::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::uint32_t length = frame_length(node);
  // PyTorch leaves out the last axis of a real signal.
  const Value signals =
      math.real(node.input(0)).as(node.rank(0) == 2 ? joined(node.shape(0), {1}) : node.shape(0));
  const Value starts =
      math.multiply(math.positions({node.output_shape()[1], 1}), integers_constant({}, {node.integer(1)}));
  Value frames = math.gather(signals, 1, math.add(starts, math.positions({length})));
  if (const auto window = math.real(node.optional_input(2)))
    frames = math.multiply(frames, window->as({length, 1}));
  node.set(emitter.emit(internal::kFourierTransform,
                        {frames, /*axis=*/Integers{2}, /*length=*/Omitted{}, /*inverse=*/false, one_sided}));
}

void CosineWindow::infer(Inference& node) const {
  node.set_shape({to_size(node.integer(0))});
  node.set_work(WorkClass::kTranscendental);
}

void CosineWindow::lower(const Lowering& node, Emitter& emitter) const {
  const std::uint32_t size = node.output_shape()[0];
  emitter.budget().allocate(size * sizeof(double));
  const double step = 2 * std::numbers::pi / std::max(periodic ? size : size - 1.0, 1.0);
  std::vector<double> window(size);
  for (std::uint32_t at = 0; at < size; ++at) {
    window[at] =
        coefficients[0] + coefficients[1] * std::cos(step * at) + coefficients[2] * std::cos(2 * step * at);
  }
  node.set(constant_of(node.output_type().with_dimensions({size}), window));
}

void MelWeightMatrix::infer(Inference& node) const {
  node.set_shape({to_size(node.integer(1)) / 2 + 1, to_size(node.integer(0))});
  node.set_work(WorkClass::kOther);
}

void MelWeightMatrix::lower(const Lowering& node, Emitter& emitter) const {
  const std::size_t bins = node.output_shape()[0];
  const std::size_t bands = node.output_shape()[1];
  const double lowest = to_mels(node.number(3));
  // The bands + 2 corners have only bands + 1 gaps, but ONNX's reference implementation divides by bands + 2.
  const double spacing = (to_mels(node.number(4)) - lowest) / static_cast<double>(bands + 2);
  const double bins_per_hertz = (node.number(1) + 1) / node.number(2);
  const auto corner = [&](std::size_t number) {
    const double bin = std::floor(bins_per_hertz * to_hertz(lowest + spacing * static_cast<double>(number)));
    if (!(bin > -2 && bin < static_cast<double>(bins)) || spacing < 0)
      invalid("its frequencies lie outside the spectrum");
    return static_cast<std::size_t>(std::max(bin, 0.0));
  };
  emitter.budget().allocate(bins * bands * sizeof(double));
  std::vector<double> weights(bins * bands);
  // Each band is a triangle that rises from one corner to the next, and falls to the one after that.
  for (std::size_t band = 0; band < bands; ++band) {
    const std::size_t left = corner(band);
    const std::size_t peak = corner(band + 1);
    const std::size_t right = corner(band + 2);
    weights[peak * bands + band] = 1;
    for (std::size_t bin = left; bin < peak; ++bin) {
      weights[bin * bands + band] = static_cast<double>(bin - left) / static_cast<double>(peak - left);
    }
    for (std::size_t bin = peak + 1; bin < right; ++bin) {
      weights[bin * bands + band] = static_cast<double>(right - bin) / static_cast<double>(right - peak);
    }
  }
  node.set(constant_of(node.output_type().with_dimensions(node.output_shape()), weights));
}

}  // namespace nnemu::source::onnx
