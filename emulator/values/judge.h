#pragma once

#include <span>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/scenario/stream_spec.h"

namespace nnemu {

struct Verdict {
  bool right = true;
  double error = 0;  // As in ExecutionEnded.
};

// Compares one output with the reference. A value that is not finite must match exactly.
Verdict judge(const cpu::Tensor& actual, const cpu::Tensor& reference, const Tolerance& tolerance);

}  // namespace nnemu
