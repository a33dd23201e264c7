#include "cpu_ref/gemm/im2col_copy.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/im2col_copy_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {
namespace {

template <class From, class To>
HWY_INLINE To widen_one(From value, std::int32_t zero_point) {
  if constexpr (sizeof(From) == 1) return static_cast<To>(value - zero_point);
  return value;
}

template <class From, class To>
HWY_INLINE void widen_run(const From* from, std::size_t count, std::int32_t zero_point, To* to) {
  const hn::ScalableTag<To> wide;
  const hn::Rebind<From, decltype(wide)> narrow;
  const std::size_t lanes = hn::Lanes(wide);
  if (count < lanes) {
    for (std::size_t i = 0; i < count; ++i) to[i] = widen_one<From, To>(from[i], zero_point);
  } else if constexpr (sizeof(From) == 1) {
    const auto offset = hn::Set(wide, static_cast<To>(zero_point));
    const auto widen_at = [&](std::size_t i) NNEMU_LANES {
      hn::StoreU(hn::Sub(hn::PromoteTo(wide, hn::LoadU(narrow, from + i)), offset), wide, to + i);
    };
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count - lanes; i += lanes) widen_at(i);
    widen_at(count - lanes);
  } else {
    std::copy_n(from, count, to);
  }
}

template <class From, class To>
void copy_pixels(const PixelCopy& copy, const std::byte* from_bytes, std::size_t pixels,
                 std::byte* to_bytes) {
  const auto* from = reinterpret_cast<const From*>(from_bytes);
  auto* to = reinterpret_cast<To*>(to_bytes);
  const bool is_plain = copy.channel_step == 1 && copy.repeats == 1;
  if (is_plain && copy.from_step == copy.to_step && static_cast<std::size_t>(copy.to_step) == copy.channels)
    return widen_run(from, pixels * copy.channels, copy.zero_point, to);

  for (std::size_t pixel = 0; pixel < pixels; ++pixel, from += copy.from_step, to += copy.to_step) {
    if (is_plain) {
      widen_run(from, copy.channels, copy.zero_point, to);
      continue;
    }
    for (std::size_t channel = 0; channel < copy.channels; ++channel) {
      std::fill_n(to + channel * copy.repeats, copy.repeats,
                  widen_one<From, To>(from[channel * copy.channel_step], copy.zero_point));
    }
  }
}

template <class Byte>
PixelCopier widener(std::size_t to_bytes) {
  return to_bytes == 2 ? copy_pixels<Byte, std::int16_t> : copy_pixels<Byte, std::int32_t>;
}

}  // namespace

PixelCopier pixel_copier(OperandCode code, std::size_t to_bytes) {
  if (code == OperandCode::kTensorQuant8Asymm) return widener<std::uint8_t>(to_bytes);
  if (code == OperandCode::kTensorQuant8AsymmSigned) return widener<std::int8_t>(to_bytes);
  return code == OperandCode::kTensorInt32 ? copy_pixels<std::int32_t, std::int32_t>
                                           : copy_pixels<float, float>;
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

PixelCopier choose_pixel_copier(OperandCode code, std::size_t to_bytes) {
  return NNEMU_SIMD_CHOOSE(pixel_copier)(code, to_bytes);
}

}  // namespace nnemu::cpu
#endif
