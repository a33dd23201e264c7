#pragma once

#include <cstddef>

#include "cpu_ref/kernel.h"

namespace nnemu::cpu::internal {

// Says which input holds the zero points of an 8-bit tensor, and how many neighbouring elements share one if
// there are several.
struct ZeroPointInput {
  std::size_t index = 0;
  std::size_t run = 1;
};

// Makes the kernel of an integer product whose inputs 0 and 1 have their zero points in other inputs. If each
// has a single zero point and `takes_bytes` is set, the inner maker sees them as quantised tensors, which the
// 8-bit GEMM reads directly. Otherwise it sees int32 tensors with the zero points subtracted.
Result<Kernel> apply_zero_points(const KernelSpec& spec, ZeroPointInput first, ZeroPointInput second,
                                 bool takes_bytes, const KernelMaker& maker);

}  // namespace nnemu::cpu::internal
