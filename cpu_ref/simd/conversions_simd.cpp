#include <limits>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/byte_table.h"
#include "cpu_ref/math/float16.h"
#include "cpu_ref/math/quantize_many.h"

#define HWY_TARGET_INCLUDE "cpu_ref/simd/conversions_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

#if NNEMU_SIMD_CONVERTS_FLOAT16

void widen_halves(const Half* from, float* to, std::size_t count) {
  fill_vectors(to, count, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    const auto bits = load(reinterpret_cast<const std::uint16_t*>(from + i), lanes);
    return hn::PromoteTo(Tag<float>(), hn::BitCast(Tag<hwy::float16_t>(), bits));
  });
}

void narrow_floats(const float* from, Half* to, std::size_t count) {
  each_vector(count, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    const auto halves = hn::DemoteTo(Tag<hwy::float16_t>(), load(from + i, lanes));
    store(hn::BitCast(Tag<std::uint16_t>(), halves), reinterpret_cast<std::uint16_t*>(to + i), lanes);
  });
}

#else

void widen_halves(const Half* from, float* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

void narrow_floats(const float* from, Half* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = Half(from[i]);
}

#endif

void round_floats(const float* from, float* to, std::size_t count) {
  map_vectors(from, to, count, [](Floats values) NNEMU_LANES { return round_lanes_to_half(values); });
}

template <class Stored>
void dequantize_integers(Quantization quantization, const Stored* from, float* to, std::size_t count) {
  const Ints zero_point = splat(quantization.zero_point);
  const Floats scale = splat(quantization.scale);
  map_vectors(from, to, count, [=](Ints stored) NNEMU_LANES {
    return hn::Mul(scale, hn::ConvertTo(Tag<float>(), hn::Sub(stored, zero_point)));
  });
}

// Truncates values that fit in int32. Highway's conversion spends three more instructions on handling
// overflow.
HWY_INLINE Ints truncated(Floats values) {
#if HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(values.raw)};
#else
  return hn::ConvertTo(Tag<std::int32_t>(), values);
#endif
}

// Computes round(real / scale + before) + after, with saturation.
template <class Stored>
void quantize_floats(float scale, std::int32_t before, std::int32_t after, const float* from, Stored* to,
                     std::size_t count) {
  constexpr Range<std::int32_t> kRange{std::numeric_limits<Stored>::min(),
                                       std::numeric_limits<Stored>::max()};
  fill_vectors(to, count, kRange, [=](std::size_t i, std::size_t lanes) NNEMU_LANES {
    const Floats steps =
        hn::Add(hn::Div(load(from + i, lanes), splat(scale)), splat(static_cast<float>(before)));
    // Add just under 0.5, because adding exactly 0.5 would round the largest float below 0.5 up to 1.
    const Floats nudged = hn::Add(steps, hn::CopySignToAbs(splat(0x1.fffffep-2F), steps));
    const Floats bounded =
        hn::IfThenElseZero(hn::Eq(steps, steps), hn::Min(hn::Max(nudged, splat(-1e6F)), splat(1e6F)));
    return hn::Add(truncated(bounded), splat(after));
  });
}

// Looks up as many whole vectors as fit, and returns the number of bytes processed.
std::size_t look_up_vectors([[maybe_unused]] const std::uint8_t* differences,
                            [[maybe_unused]] const std::uint8_t* from, [[maybe_unused]] std::uint8_t* to,
                            [[maybe_unused]] std::size_t count) {
  std::size_t done = 0;
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  // A byte shuffle selects from a row of 16 by the low bits of an index, and gives 0 for a negative index.
  // Subtracting 16 from the index after each row therefore XORs the differences up to the wanted row, which
  // yields that row's entry.
  const hn::ScalableTag<std::int8_t> bytes;
  const auto* rows = reinterpret_cast<const std::int8_t*>(differences);
  for (; done + hn::Lanes(bytes) <= count; done += hn::Lanes(bytes)) {
    const auto given = hn::LoadU(bytes, reinterpret_cast<const std::int8_t*>(from + done));
    auto index = hn::And(given, hn::Set(bytes, 127));
    auto low = hn::Zero(bytes);
    auto high = hn::Zero(bytes);
    HWY_UNROLL(8)
    for (int row = 0; row < 128; row += 16) {
      low = hn::Xor(low, hn::TableLookupBytesOr0(hn::LoadDup128(bytes, rows + row), index));
      high = hn::Xor(high, hn::TableLookupBytesOr0(hn::LoadDup128(bytes, rows + 128 + row), index));
      index = hn::Sub(index, hn::Set(bytes, 16));
    }
    // Highway 1.0.3 gets IfNegativeThenElse wrong for bytes before SSE4.
    hn::StoreU(hn::IfThenElse(hn::Lt(given, hn::Zero(bytes)), high, low), bytes,
               reinterpret_cast<std::int8_t*>(to + done));
  }
#endif
  return done;
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

void widen(const Half* from, float* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(widen_halves)(from, to, count);
}

void narrow(const float* from, Half* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(narrow_floats)(from, to, count);
}

void round_to_half(const float* from, float* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(round_floats)(from, to, count);
}

template <class Stored>
void dequantize_many(Quantization quantization, const Stored* from, float* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(dequantize_integers<Stored>)(quantization, from, to, count);
}

template <class Stored>
void quantize_many(Quantization quantization, const float* from, Stored* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(quantize_floats<Stored>)(quantization.scale, 0, quantization.zero_point, from, to, count);
}

template <class Stored>
void requantize_many(Quantization quantization, const float* from, Stored* to, std::size_t count) {
  NNEMU_SIMD_CHOOSE(quantize_floats<Stored>)(quantization.scale, quantization.zero_point, 0, from, to, count);
}

template void dequantize_many(Quantization, const std::uint8_t*, float*, std::size_t);
template void dequantize_many(Quantization, const std::int8_t*, float*, std::size_t);
template void dequantize_many(Quantization, const std::int16_t*, float*, std::size_t);
template void quantize_many(Quantization, const float*, std::int16_t*, std::size_t);
template void quantize_many(Quantization, const float*, std::uint8_t*, std::size_t);
template void quantize_many(Quantization, const float*, std::int8_t*, std::size_t);
template void requantize_many(Quantization, const float*, std::uint8_t*, std::size_t);
template void requantize_many(Quantization, const float*, std::int8_t*, std::size_t);

ByteTable::ByteTable(const Entries& entries) : entries_(entries), differences_(entries) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i % 128 >= 16) differences_[i] ^= entries[i - 16];
  }
}

void ByteTable::apply(const std::uint8_t* from, std::uint8_t* to, std::size_t count) const {
  for (std::size_t i = NNEMU_SIMD_CHOOSE(look_up_vectors)(differences_.data(), from, to, count); i < count;
       ++i)
    to[i] = entries_[from[i]];
}

}  // namespace nnemu::cpu
#endif
