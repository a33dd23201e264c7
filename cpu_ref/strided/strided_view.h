#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

// The layout of a tensor in a buffer, with its offset and strides counted in elements. Slicing, transposing
// or repeating a tensor only changes its view. A StridedCopy between two views then moves the data.
class StridedView {
 public:
  struct Axis {
    std::size_t size = 1;
    std::ptrdiff_t stride = 0;
  };

  // Creates the view of a row-major tensor.
  explicit StridedView(const Dimensions& shape);
  explicit StridedView(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  // Selects `count` elements of an axis, `step` apart. They must all be within the axis.
  StridedView sliced(std::size_t axis, std::ptrdiff_t begin, std::size_t count,
                     std::ptrdiff_t step = 1) const;
  // Axis i of the result is axis order[i] of this view.
  StridedView permuted(const std::vector<std::size_t>& order) const;
  // Splits an axis in two. The second has size `inner`, which must divide the axis's size.
  StridedView split(std::size_t axis, std::size_t inner) const;
  // Returns a view of the same shape in which every element is the first of the buffer.
  StridedView uniform() const;

  std::ptrdiff_t offset() const { return offset_; }
  std::span<const Axis> axes() const { return axes_; }
  std::size_t size(std::size_t axis) const { return axes_[axis].size; }

 private:
  std::ptrdiff_t offset_ = 0;
  std::vector<Axis> axes_;
};

// Returns a view of an NHWC or NCHW image with its axes in the order N, H, W, C.
StridedView nhwc_view(const Dimensions& shape, bool nchw);

// Returns a view with three axes: those before `axis` merged, `axis` itself, and those after it merged.
StridedView view_around(const Dimensions& shape, std::size_t axis);

}  // namespace nnemu::cpu
