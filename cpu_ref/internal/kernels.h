#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu_ref/kernel.h"
#include "cpu_ref/strided/strided_copy.h"
#include "runtime/operations/internal/arguments.h"
#include "runtime/operations/internal/movement.h"

// This folder holds the kernels of the internal operations, and this header the helpers that they share.
// runtime/operations/internal/ says what each computes.
namespace nnemu::cpu::internal {

namespace op = ops::internal;

// Returns the data of an optional input, or null if it is absent.
template <class T = std::byte>
const T* optional_input(const KernelCall& call, std::size_t index) {
  return index < call.inputs.size() && !call.inputs[index].omitted ? call.input<T>(index) : nullptr;
}

// Returns the values of an int32 or int64 input as int64.
std::span<const std::int64_t> read_indices(const KernelCall& call, std::size_t index);

// Writes to a result that is either int32 or int64.
class IndexWriter {
 public:
  IndexWriter(std::byte* data, OperandCode code) : data_(data), is_wide_(code == OperandCode::kTensorInt64) {}

  void set(std::size_t position, std::size_t index) const {
    if (is_wide_) {
      reinterpret_cast<std::int64_t*>(data_)[position] = static_cast<std::int64_t>(index);
    } else {
      reinterpret_cast<std::int32_t*>(data_)[position] = static_cast<std::int32_t>(index);
    }
  }

 private:
  std::byte* data_;
  bool is_wide_;
};

// A tensor seen as [outer, length, inner], where `length` is the size of one axis.
struct AxisShape {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;

  static AxisShape of(const Dimensions& shape, std::size_t axis) {
    return {op::elements_between(shape, 0, axis), shape[axis], op::elements_from(shape, axis + 1)};
  }
  // Returns the offset of a line's first element. A line holds the elements that differ only along the axis,
  // so there are outer * inner lines.
  std::size_t line_start(std::size_t line) const { return line / inner * length * inner + line % inner; }
};

// Returns a copy that broadcasts a tensor of shape `from` to the shape `to`. The shapes must be compatible.
StridedCopy broadcasting_copy(const Dimensions& from, const Dimensions& to, std::size_t element_bytes);

// Returns which of `size` elements is copied to a position, which may lie in the padding on either side. The
// mode must not be kConstant.
std::int64_t padding_source(op::PadMode mode, std::int64_t position, std::int64_t size);

// Returns a kernel that copies input 0 to output 0.
Kernel copying_kernel(StridedCopy copy);

void add_elementwise(KernelMakers& all);
void add_conversions(KernelMakers& all);
void add_copies(KernelMakers& all);
void add_indexing(KernelMakers& all);
void add_reductions(KernelMakers& all);
void add_searches(KernelMakers& all);
void add_linear_algebra(KernelMakers& all);
void add_convolutions(KernelMakers& all);
void add_pool(KernelMakers& all);
void add_resize(KernelMakers& all);
void add_point_sampling(KernelMakers& all);
void add_recurrent_layer(KernelMakers& all);

}  // namespace nnemu::cpu::internal
