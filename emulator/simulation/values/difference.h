#pragma once

#include <cstddef>
#include <span>

#include "cpu_ref/tensor.h"
#include "emulator/scenario/stream_spec.h"
#include "runtime/execution/value.h"

namespace nnemu {

struct Verdict {
  // True if the values are within the tolerance.
  bool right = true;
  double error = 0;  // Has the same meaning as ExecutionEnded::error.
};

// How one tensor compares with its reference.
struct Difference : Verdict {
  bool other_shape = false;
  std::size_t element = 0;  // The index of the element with the largest difference.
  // The real values of that element, in the tensor and in its reference.
  double actual = 0;
  double expected = 0;
  double steps = 0;              // That difference in quantisation steps, for a quantised tensor.
  std::size_t wrong_labels = 0;  // The number of elements that differ, for an integer or boolean tensor.
};

// Compares a tensor with its reference. Integers and booleans are treated as labels, which are either equal
// or not, and the relative tolerance is then the fraction of them that may differ. Infinities and NaNs must
// match exactly.
Difference compare(const cpu::Tensor& actual, const cpu::Tensor& reference, const Tolerance& tolerance);

// Returns the worst verdict of all outputs. The reference of a model with recurrent state has the new states
// after its outputs, and `actual` may leave those out.
Verdict compare_outputs(std::span<const cpu::Tensor> actual, std::span<const cpu::Tensor> reference,
                        const Tolerance& tolerance);

// Returns false if the values contain a NaN or consist only of infinities. Any faulty computation may produce
// those, so matching them proves nothing.
bool can_serve_as_reference(OperandCode code, std::span<const std::byte> values);

// Copies an execution's argument, whose bytes are at `data`. The copy of an omitted argument has no bytes.
cpu::Tensor snapshot(const OperandType& declared, const Value& value, const std::byte* data);

}  // namespace nnemu
