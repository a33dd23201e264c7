#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

// Where the elements of a tensor lie in a buffer, counted in elements. Slicing, transposing or repeating a
// tensor only changes its view; a StridedCopy between two views then moves the data.
class StridedView {
 public:
  struct Axis {
    std::size_t size = 1;
    std::ptrdiff_t stride = 0;
  };

  // A row-major tensor.
  explicit StridedView(const Dimensions& shape);
  explicit StridedView(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  // Keeps `count` elements of an axis, `step` apart, which must all lie within it.
  StridedView sliced(std::size_t axis, std::ptrdiff_t begin, std::size_t count,
                     std::ptrdiff_t step = 1) const;
  // Axis i of the result is axis order[i] of this view.
  StridedView permuted(const std::vector<std::size_t>& order) const;
  // Makes two axes of one. The second has size `inner`, which must divide it.
  StridedView split(std::size_t axis, std::size_t inner) const;
  // The same shape, with every element read from the start of the buffer.
  StridedView uniform() const;

  std::ptrdiff_t offset() const { return offset_; }
  std::span<const Axis> axes() const { return axes_; }
  std::size_t size(std::size_t axis) const { return axes_[axis].size; }

 private:
  std::ptrdiff_t offset_ = 0;
  std::vector<Axis> axes_;
};

// An NHWC or NCHW image, with its axes in the order N, H, W, C.
StridedView nhwc_view(const Dimensions& shape, bool nchw);

// A tensor as three axes: all that come before `axis`, that axis, and all that come after.
StridedView view_around(const Dimensions& shape, std::size_t axis);

}  // namespace nnemu::cpu
