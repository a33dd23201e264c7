#pragma once

#include <span>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/scenario/stream_spec.h"
#include "runtime/execution/value.h"

namespace nnemu {

struct Verdict {
  bool right = true;
  double error = 0;  // As in ExecutionEnded.
};

// How one tensor compares with its reference.
struct Difference : Verdict {
  bool other_shape = false;
  std::size_t element = 0;  // The one that is furthest off.
  double actual = 0;
  double expected = 0;
  double steps = 0;  // How far off it is, for a quantised tensor.
};

// A value that is not finite must match exactly.
Difference compare(const cpu::Tensor& actual, const cpu::Tensor& reference, const Tolerance& tolerance);

// The worst of all outputs.
Verdict judge(std::span<const cpu::Tensor> actual, std::span<const cpu::Tensor> reference,
              const Tolerance& tolerance);

// A copy of an execution's argument, whose bytes are at `data`. It has no bytes if it was omitted.
cpu::Tensor snapshot(const OperandType& declared, const Value& value, const std::byte* data);

}  // namespace nnemu
