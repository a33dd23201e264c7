#pragma once

#include <cstdint>

namespace nnemu::source {

// Groups the operators that hardware runs at about the same rate.
enum class WorkClass : std::uint8_t {
  kUnknown,  // A custom operator, whose cost nnemu cannot estimate.
  kNone,     // The node changes only a shape or a handle.
  kConvolution,
  kDepthwiseConvolution,
  kMatrixProduct,
  kRecurrent,
  kElementwise,
  kDivision,
  kTranscendental,  // An element-wise function such as exp, tanh or GELU.
  kConversion,      // Quantising, dequantising and casting.
  kSoftmax,
  kNormalization,
  kReduction,
  kPooling,
  kResize,
  kTranspose,
  kCopy,   // Slicing, joining, padding and gathering.
  kOther,  // Sorting, box selection, Fourier transforms and the like.
};

// The amount of work in one run of a node. It does not depend on how nnemu computes the values. The latency
// model turns it into time. A node that calls subgraphs has the sum of their nodes' work, in the class of the
// largest part.
struct Work {
  WorkClass kind = WorkClass::kUnknown;
  double multiply_adds = 0;
  // The elements that it processes: those written, or for a reduction or pooling those visited.
  double elements = 0;
  double bytes_read = 0;  // The bytes of the inputs that are not constants.
  double bytes_written = 0;
  double weight_bytes = 0;  // The bytes of the constant inputs.
  // True if the real figures depend on run-time values, such as the number of iterations of a loop.
  bool is_estimate = false;

  bool is_known() const { return kind != WorkClass::kUnknown; }
  // Counts arithmetic operations, of which a multiply-add is two.
  double operations() const { return multiply_adds > 0 ? 2 * multiply_adds : elements; }
  Work& operator+=(const Work& other);
};

}  // namespace nnemu::source
