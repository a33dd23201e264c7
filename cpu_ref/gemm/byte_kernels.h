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

struct ByteKernels {
  std::size_t lanes = 0;
  std::size_t group = 0;  // The number of values in a word.
  bool has_signed_inputs = false;
  ByteCopier copy = nullptr;        // It reads one line.
  ByteCopier interleave = nullptr;  // It reads `group` lines, and gives each word one value from each.
  Microkernel (*choose)(const GemmShape&) = nullptr;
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
