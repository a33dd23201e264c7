#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/math/multiplier.h"

// The SIMD loops of the quantised LSTMs. They read weights in place, so that the many steps of an unrolled
// sequence can share them without a packed copy.
namespace nnemu::cpu::recurrent {

// Adds to each sum the dot product of `vector` and a row of `weights`. Sums wrap at 32 bits.
template <class Weight>
using ProductLoop = void (*)(const Weight* weights, std::span<const std::int16_t> vector,
                             std::span<std::int32_t> sums);

struct IntegerLoops {
  ProductLoop<std::int8_t> add_signed_products;
  ProductLoop<std::uint8_t> add_unsigned_products;
  // Scales each value and adds it to its total. Totals saturate at 16 bits.
  void (*add_scaled)(const std::int32_t* values, Multiplier multiplier, Rounding rounding,
                     std::span<std::int32_t> totals);
};

IntegerLoops integer_loops();

}  // namespace nnemu::cpu::recurrent
