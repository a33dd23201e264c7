#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu_ref/gemm/microkernels.h"

// The loops of 8-bit GEMMs. A word holds four bytes on a processor with a dot-product instruction, and two
// values of 16 bits on any other. All forms give the same results.
namespace nnemu::cpu {

// Converts stored 8-bit values to those of a word. Each is XORed with `flip`, which makes its signedness the
// one that the instruction needs. If it is then widened, `zero_point` is subtracted too.
struct ByteConversion {
  std::uint8_t flip = 0;
  std::int16_t zero_point = 0;
};

// Converts `count` values of each line, from `offset` on. It may write up to kOverrun bytes too many.
using ByteCopier = void (*)(const std::byte* const* lines, std::size_t offset, std::size_t count,
                            ByteConversion conversion, std::byte* to);

// A row of floats as 24-bit integers times one scale. Each integer is split into digits that fit the values
// of a word, and each digit has a row of its own.
struct FloatRow {
  static constexpr std::size_t kLongest = 8000;  // The sums of a longer row's digits could overflow.

  std::size_t length = 0;
  std::byte* digits = nullptr;  // It has digits_bytes().
  float scale = 1;

  static std::size_t digits_bytes(std::size_t length) { return round_up(length, 16) * kWordBytes; }
};

struct ByteKernels {
  std::size_t lanes = 0;
  std::size_t group = 0;  // The number of values in a word.
  bool has_signed_inputs = false;
  ByteCopier copy = nullptr;        // It reads one line.
  ByteCopier interleave = nullptr;  // It reads `group` lines, and gives each word one value from each.
  Microkernel (*choose)(const GemmShape&) = nullptr;

  std::int32_t digit_zero_point = 0;
  // Fills in a row's digits and scale. Returns false if its values are not finite, or are extremely large or
  // small.
  bool (*split_row)(const float* values, FloatRow& row) = nullptr;
  // Multiplies a row by weights that are packed as bytes.
  void (*multiply_row)(const MicrokernelArgs& job, const FloatRow& row, float* results) = nullptr;
};

// Returns the fastest kernels that simd::current_target() allows, unless a ScopedByteKernels overrides them.
const ByteKernels& byte_kernels();

// Makes this thread use other kernels until it is destroyed, so that tests can run kernels that they have
// compiled for an emulated instruction set.
class ScopedByteKernels {
 public:
  explicit ScopedByteKernels(const ByteKernels& kernels);
  ScopedByteKernels(const ScopedByteKernels&) = delete;
  ScopedByteKernels& operator=(const ScopedByteKernels&) = delete;
  ~ScopedByteKernels();

 private:
  const ByteKernels* previous_;
};

}  // namespace nnemu::cpu
