#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/interpolation.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "cpu_ref/strided/run_copier.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {
namespace {

using ResizedAxis = op::ResamplingParameters::Axis;

// Returns the input position that output position `x` samples, or nothing if a region puts it outside the
// input.
std::optional<double> source_position(op::ResizeCoordinates coordinates, const ResizedAxis& axis, double x) {
  using enum op::ResizeCoordinates;
  const double inputs = axis.input_size;
  const double outputs = axis.exact_size;
  const auto unscaled = [&](double position) { return position * inputs / outputs; };
  const bool is_single = axis.output_size == 1;
  if (coordinates == kHalfPixelUnshifted) return unscaled(x + 0.5);
  if (coordinates == kAsymmetric) return unscaled(x);
  if (coordinates == kAlignCorners) return is_single ? 0 : x * (inputs - 1) / (outputs - 1);
  if (coordinates == kHalfPixelOrZero && is_single) return 0;
  if (coordinates == kRegion) {
    const double fraction = is_single ? 0.5 : x / (outputs - 1);
    const double position =
        (axis.region_start + fraction * (axis.region_end - axis.region_start)) * (inputs - 1);
    return position >= 0 && position <= inputs - 1 ? std::optional(position) : std::nullopt;
  }
  const double offset =
      coordinates == kHalfPixelSymmetric ? inputs / 2 * (1 - axis.output_size / outputs) : 0;
  return offset + unscaled(x + 0.5) - 0.5;
}

double round_to_element(op::NearestRounding rounding, double position, bool shrinks) {
  using enum op::NearestRounding;
  if (rounding == kHalfDown) return std::ceil(position - 0.5);
  if (rounding == kHalfUp) return std::floor(position + 0.5);
  const bool rounds_up = rounding == kCeil || (rounding == kCeilIfShrinking && shrinks);
  return rounds_up ? std::ceil(position) : std::floor(position);
}

// Resizes one axis. For each output position, it holds the inputs to sum and their weights.
class ResizePass {
 public:
  ResizePass(const op::ResamplingParameters& resize, const ResizedAxis& axis, AxisShape input)
      : input_(input) {
    for (std::uint32_t x = 0; x < axis.output_size; ++x) {
      if (const std::optional<double> position = source_position(resize.coordinates, axis, x))
        add_taps(resize, axis, *position);
      ends_.push_back(taps_.size());
    }
  }

  bool changes_nothing() const {
    if (ends_.size() != input_.length) return false;
    for (std::size_t x = 0; x < ends_.size(); ++x) {
      if (ends_[x] != x + 1 || taps_[x].index != x) return false;
    }
    return true;
  }

  std::size_t output_elements() const { return input_.outer * ends_.size() * input_.inner; }

  void copy_nearest(const std::byte* from, std::byte* to, std::size_t element_bytes,
                    const Element& outside) const {
    const std::size_t run_bytes = input_.inner * element_bytes;
    with_run_copier(run_bytes, [&](const auto& copy) {
      for_each_run([&](std::size_t input, std::span<const Tap> taps, std::size_t output) {
        if (!taps.empty()) return copy(from + (input + taps[0].index) * run_bytes, to + output * run_bytes);
        for (std::size_t at = 0; at < run_bytes; at += element_bytes)
          std::memcpy(to + output * run_bytes + at, outside.bytes.data(), element_bytes);
      });
    });
  }

  void interpolate(const float* from, float* to, float outside) const {
    const std::size_t run = input_.inner;
    for_each_run([&](std::size_t input, std::span<const Tap> taps, std::size_t output) {
      float* results = to + output * run;
      if (run >= kShortestVectorRun && !taps.empty()) {
        for (const Tap& tap : taps)
          add_(&tap == taps.data() ? nullptr : results, tap.weight, from + (input + tap.index) * run, results,
               run);
        return;
      }
      for (std::size_t i = 0; i < run; ++i) {
        float sum = taps.empty() ? outside : 0;
        for (const Tap& tap : taps) sum += tap.weight * from[(input + tap.index) * run + i];
        results[i] = sum;
      }
    });
  }

 private:
  static constexpr std::size_t kShortestVectorRun = 8;

  struct Tap {
    std::uint32_t index;
    float weight;
  };

  void add_taps(const op::ResamplingParameters& resize, const ResizedAxis& axis, double position) {
    const auto nearest_input = [&](double index) {
      return static_cast<std::uint32_t>(std::clamp<double>(index, 0, axis.input_size - 1));
    };
    if (resize.interpolation == op::Interpolation::kNearest) {
      const bool shrinks = axis.exact_size < axis.input_size;
      taps_.push_back({nearest_input(round_to_element(resize.rounding, position, shrinks)), 1});
      return;
    }
    // To antialias, the filter is stretched as much as the image shrinks.
    const double stretch = resize.antialias ? std::max(axis.input_size / axis.exact_size, 1.0) : 1;
    const double radius = interpolation_radius(resize.interpolation) * stretch;
    const std::size_t first = taps_.size();
    double total = 0;
    for (auto index = static_cast<std::int64_t>(std::ceil(position - radius));
         static_cast<double>(index) < position + radius; ++index) {
      const auto at = static_cast<double>(index);
      const double weight =
          interpolation_weight(resize.interpolation, (at - position) / stretch, resize.cubic_coefficient);
      if (weight == 0 || (resize.exclude_outside && nearest_input(at) != index)) continue;
      taps_.push_back({nearest_input(at), static_cast<float>(weight)});
      total += weight;
    }
    for (Tap& tap : std::span(taps_).subspan(first)) tap.weight = static_cast<float>(tap.weight / total);
  }

  // Calls visit(the input run at position 0, taps, output run) for each run of `inner` results.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (std::size_t i = 0; i < input_.outer; ++i) {
      for (std::size_t x = 0, first = 0; x < ends_.size(); first = ends_[x++])
        visit(i * input_.length, std::span(taps_.data() + first, ends_[x] - first), i * ends_.size() + x);
    }
  }

  AxisShape input_;
  std::vector<Tap> taps_;
  // The index in taps_ at which each output position's taps end. A position that samples outside the input
  // has no taps.
  std::vector<std::size_t> ends_;
  WeightedSumLoop add_ = choose_weighted_sum_loop();
};

// Axes that shrink go first, so that no intermediate result is larger than both the input and the output.
// Among the rest inner axes go first, because their short runs are the slow ones.
std::vector<ResizePass> plan_passes(op::ResamplingParameters resize, Dimensions shape) {
  std::ranges::sort(resize.axes, std::greater(), [](const ResizedAxis& axis) {
    return std::pair(axis.output_size < axis.input_size, axis.axis);
  });
  std::vector<ResizePass> passes;
  for (const ResizedAxis& axis : resize.axes) {
    if (passes.emplace_back(resize, axis, AxisShape::of(shape, axis.axis)).changes_nothing())
      passes.pop_back();
    shape[axis.axis] = axis.output_size;
  }
  return passes;
}

Kernel resizing_kernel(const KernelSpec& spec, const op::ResamplingParameters& resize) {
  const OperandType& type = spec.outputs[0];
  return [passes = plan_passes(resize, spec.inputs[0].dimensions()), element_bytes = type.element_bytes(),
          bytes = type.bytes(), is_nearest = resize.interpolation == op::Interpolation::kNearest,
          outside = resize.outside_value,
          outside_element = Element::of(type, resize.outside_value)](const KernelCall& call) {
    const std::byte* from = call.inputs[0].data;
    if (passes.empty()) std::memcpy(call.outputs[0], from, bytes);
    for (const ResizePass& pass : passes) {
      std::byte* to = &pass == &passes.back()
                          ? call.outputs[0]
                          : call.scratch.take<std::byte>(pass.output_elements() * element_bytes);
      if (is_nearest) {
        pass.copy_nearest(from, to, element_bytes, outside_element);
      } else {
        pass.interpolate(reinterpret_cast<const float*>(from), reinterpret_cast<float*>(to), outside);
      }
      from = to;
    }
    return Status();
  };
}

Result<Kernel> make_resize(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(resize, op::ResamplingParameters::decode(spec));
  if (resize.interpolation == op::Interpolation::kNearest &&
      spec.inputs[0].type->same_elements(spec.outputs[0]))
    return resizing_kernel(spec, resize);
  return via_floats([&](const KernelSpec& floats) { return resizing_kernel(floats, resize); })(spec);
}

}  // namespace

void add_resize(KernelMakers& all) { all[op::kResize] = make_resize; }

}  // namespace nnemu::cpu::internal
