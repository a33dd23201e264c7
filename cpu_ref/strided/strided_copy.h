#pragma once

#include <cstddef>
#include <vector>

#include "cpu_ref/strided/strided_view.h"

namespace nnemu::cpu {

// Copies each element of one view to the same position in another view of the same shape. The constructor
// plans the copy: it merges adjacent axes, copies contiguous runs whole, and transposes by tiles in
// registers.
//
//   const StridedCopy to_nhwc(nhwc_view(nchw_shape, true), StridedView(nhwc_shape), sizeof(float));
//   to_nhwc(nchw_data, nhwc_data);
class StridedCopy {
 public:
  // One loop of the copy, with its strides in bytes.
  struct Loop {
    std::ptrdiff_t count = 1;
    std::ptrdiff_t from = 0;
    std::ptrdiff_t to = 0;
  };

  // The two innermost loops, and the number of contiguous bytes that each iteration copies.
  struct Plane {
    Loop rows;
    Loop columns;
    std::ptrdiff_t run = 0;
  };

  StridedCopy(const StridedView& from, const StridedView& to, std::size_t element_bytes);

  // The buffers need not be aligned. They may be the same buffer if the views share no element.
  void operator()(const void* from, void* to) const;

 private:
  void choose_plane();
  void walk(std::size_t depth, const std::byte* from, std::byte* to) const;

  std::size_t bytes_;
  std::ptrdiff_t from_offset_ = 0;
  std::ptrdiff_t to_offset_ = 0;
  std::vector<Loop> outer_;  // The outermost loop comes first.
  Plane plane_;
  void (*copy_plane_)(const Plane&, const std::byte*,
                      std::byte*) = nullptr;  // It is null if there is nothing to copy.
};

// Writes a row-major tensor with its axes permuted: axis i of the result is axis order[i] of `shape`.
StridedCopy transposing_copy(const Dimensions& shape, const std::vector<std::size_t>& order,
                             std::size_t element_bytes);

}  // namespace nnemu::cpu
