#pragma once

#include <bit>
#include <cstdint>

namespace nnemu {

// An IEEE 754 half-precision number. It is a storage type only: arithmetic is done in float.
class Half {
 public:
  Half() = default;
  // Rounds to nearest, with ties to even. Magnitudes of 65520 and above become infinite.
  constexpr explicit Half(float value) : bits_(narrowed(value)) {}

  constexpr explicit operator float() const {
    const std::uint32_t sign = static_cast<std::uint32_t>(bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = static_cast<std::uint32_t>(bits_ & 0x7fffU) << 13;
    if ((bits_ & kInfinity) == kInfinity) return std::bit_cast<float>(sign | 0x7f800000U | magnitude);
    // The multiplication converts the exponent to float32's bias, and also normalises a subnormal.
    return std::bit_cast<float>(sign |
                                std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F));
  }

 private:
  static constexpr std::uint16_t kInfinity = 0x7c00;

  static constexpr std::uint16_t narrowed(float value) {
    const std::uint32_t sign = (std::bit_cast<std::uint32_t>(value) >> 16) & 0x8000U;
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    const auto magnitude = std::bit_cast<float>(bits);
    // A NaN stays a NaN.
    if (bits > 0x7f800000U) return sign | kInfinity | 0x200U;
    if (magnitude >= 65520.0F) return sign | kInfinity;
    // The last bit of 0.5F has the same weight as that of a subnormal float16, so the addition rounds.
    if (magnitude < 0x1p-14F) return sign | (std::bit_cast<std::uint32_t>(magnitude + 0.5F) & 0x7ffU);
    // This rounds away the 13 extra mantissa bits, with ties to even. The exponent biases, 127 and 15, differ
    // by 112.
    const std::uint32_t rounded = bits + 0xfffU + ((bits >> 13) & 1U);
    return sign | ((rounded >> 13) - (112U << 10));
  }

  std::uint16_t bits_;
};

inline constexpr float kLargestHalf = 65504.0F;

// Returns the nearest value that a float16 can hold.
constexpr float round_to_half(float value) { return static_cast<float>(Half(value)); }

}  // namespace nnemu
