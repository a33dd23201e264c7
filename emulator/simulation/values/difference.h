#pragma once

#include <cstddef>
#include <span>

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
  double steps = 0;              // How far off it is, for a quantised tensor.
  std::size_t wrong_labels = 0;  // How many elements differ, for an integer or boolean tensor.
};

// Integers and booleans are labels, which are equal or not, and the relative tolerance is the share of them
// that may differ. A value that is not finite must match exactly.
Difference compare(const cpu::Tensor& actual, const cpu::Tensor& reference, const Tolerance& tolerance);

// Returns the worst verdict of all outputs.
Verdict compare_outputs(std::span<const cpu::Tensor> actual, std::span<const cpu::Tensor> reference,
                        const Tolerance& tolerance);

// False if the values hold a NaN, or nothing but infinities. Any computation that goes wrong may give those,
// so matching them proves nothing.
bool can_serve_as_reference(OperandCode code, std::span<const std::byte> values);

// Copies an execution's argument, whose bytes are at `data`. The copy has no bytes if it was omitted.
cpu::Tensor snapshot(const OperandType& declared, const Value& value, const std::byte* data);

}  // namespace nnemu
