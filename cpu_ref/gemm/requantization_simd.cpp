#include "cpu_ref/gemm/requantization.h"

#define HWY_TARGET_INCLUDE "cpu_ref/gemm/requantization_simd.cpp"
#include "cpu_ref/simd/each_target.h"
// The header below is compiled once for each target.
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

void finish_sums(const Requantization& scaling, std::size_t first_column, std::size_t width,
                 const std::int32_t* sums, std::size_t sums_step, std::span<std::byte* const> pixels,
                 std::size_t shift) {
  for (std::size_t done = 0; done < width; done += kLanes) {
    const std::size_t column = first_column + done;
    const std::size_t count = width - done;
    if (scaling.fractions == nullptr) {
      for (std::size_t pixel = 0; pixel < pixels.size(); ++pixel) {
        store(load(sums + pixel * sums_step + done, count),
              reinterpret_cast<std::int32_t*>(pixels[pixel] + shift) + column, count);
      }
      continue;
    }
    const Multipliers multipliers(load(scaling.fractions + column, count),
                                  load(scaling.exponents + column, count), scaling.rounding);
    const Ints lowest = splat(scaling.range.min - scaling.zero_point);
    const Ints highest = splat(scaling.range.max - scaling.zero_point);
    const Ints zero_point = splat(scaling.zero_point);
    for (std::size_t pixel = 0; pixel < pixels.size(); ++pixel) {
      const Ints scaled = multipliers.apply(load(sums + pixel * sums_step + done, count));
      // The low byte is the stored form of a signed result as well as an unsigned one.
      const Ints stored = hn::And(hn::Add(hn::Clamp(scaled, lowest, highest), zero_point), splat(0xFF));
      store_narrowed(stored, reinterpret_cast<std::uint8_t*>(pixels[pixel] + shift) + column, count);
    }
  }
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {

decltype(Requantization::finish) choose_requantization_loop() { return NNEMU_SIMD_CHOOSE(finish_sums); }

}  // namespace nnemu::cpu
#endif
