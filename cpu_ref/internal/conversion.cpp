#include "runtime/operations/internal/conversion.h"
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include "cpu_ref/adapters.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/internal/vector_loops.h"
#include "cpu_ref/math/quantize_many.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {
namespace {

Result<Kernel> make_cast(const KernelSpec& spec) {
  return [convert = element_converter(*spec.inputs[0].type, spec.outputs[0]),
          count = spec.outputs[0].elements()](const KernelCall& call) {
    convert(call.inputs[0].data, call.outputs[0], count);
    return Status();
  };
}

// Calls visit(first element, count, index of the scale) for each run of elements that share a scale.
template <class Visit>
void for_each_scale_run(const op::ScaleLayout& layout, const Visit& visit) {
  const auto [outer, length, inner, block] = layout;
  if (block == 0) {
    for (std::size_t run = 0; run < outer * length; ++run) visit(run * inner, inner, run % length);
    return;
  }
  const std::size_t blocks = (length + block - 1) / block;
  const std::size_t step = inner == 1 ? block : 1;
  for (std::size_t i = 0; i < outer; ++i) {
    for (std::size_t j = 0; j < length; j += step) {
      for (std::size_t k = 0; k < inner; ++k)
        visit((i * length + j) * inner + k, std::min(step, length - j), (i * blocks + j / block) * inner + k);
    }
  }
}

// A vector loop takes longer to start than a shorter run takes to convert.
constexpr std::size_t kShortestVectorRun = 8;

template <class T>
void quantize_run(float scale, T zero_point, const float* from, T* to, std::size_t count) {
  if constexpr (sizeof(T) == 1) {
    if (count >= kShortestVectorRun) return quantize_half_even({scale, zero_point}, from, to, count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double steps = std::nearbyint(from[i] / scale);
    to[i] = std::isnan(steps) ? zero_point : saturate<T>(steps + static_cast<double>(zero_point));
  }
}

template <class T>
void dequantize_run(float scale, T zero_point, const T* from, float* to, std::size_t count) {
  if constexpr (sizeof(T) == 1) {
    if (count >= kShortestVectorRun) return dequantize_many({scale, zero_point}, from, to, count);
  }
  for (std::size_t i = 0; i < count; ++i)
    to[i] = static_cast<float>(static_cast<double>(from[i]) - static_cast<double>(zero_point)) * scale;
}

// Input 0 holds the values, input 1 the scales, and the optional input 2 the zero points.
template <class T, class From, class To>
Kernel scaling_kernel(const op::ScaleLayout& layout,
                      void (*convert)(float, T, const From*, To*, std::size_t)) {
  return [=](const KernelCall& call) {
    const T* zero_points = optional_input<T>(call, 2);
    const bool shares_zero_point = zero_points && call.inputs[2].elements() == 1;
    for_each_scale_run(layout, [&](std::size_t first, std::size_t count, std::size_t scale) {
      const T zero_point = zero_points ? zero_points[shares_zero_point ? 0 : scale] : T{0};
      convert(call.input<float>(1)[scale], zero_point, call.input<From>(0) + first, call.output<To>() + first,
              count);
    });
    return Status();
  };
}

Result<Kernel> make_scaling(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(layout, op::ScaleLayout::decode(spec));
  const bool quantizes = spec.code == op::kQuantize;
  const OperandCode code = quantizes ? spec.outputs[0].code : spec.inputs[0].code();
  return with_element<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                      std::int64_t, std::uint64_t>(code, [&]<class T>() {
    return quantizes ? scaling_kernel(layout, quantize_run<T>) : scaling_kernel(layout, dequantize_run<T>);
  });
}

// Converts only the real numbers and the scales. The integers stay as they are, even if their type is a
// quantised one. `real_side` says whether input 0 or output 0 holds the real numbers.
KernelMaker with_reals_as_floats(KernelMaker maker, Side real_side) {
  return via_conversions(
      std::move(maker),
      [real_side](const OperandType& type, Side side, std::size_t position) -> std::optional<Conversion> {
        const bool is_real = position == 1 || (position == 0 && side == real_side);
        return is_real ? conversion_to(OperandCode::kTensorFloat32, type, side) : std::nullopt;
      });
}

}  // namespace

void add_conversions(KernelMakers& all) {
  all[op::kCast] = make_cast;
  all[op::kQuantize] = with_reals_as_floats(make_scaling, Side::kInput);
  all[op::kDequantize] = with_reals_as_floats(make_scaling, Side::kOutput);
}

}  // namespace nnemu::cpu::internal
