#pragma once

#include <array>
#include <span>
#include <vector>

#include "cpu_ref/strided/strided_copy.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu {

// Copies a tensor into the middle of a larger one and writes the border. Each element is written once.
class Padder {
 public:
  // Holds the bytes of one element at the start of the array.
  using Element = std::array<std::byte, 8>;

  // Returns the element that represents real zero in a type.
  static Element zero_of(const OperandType& type);

  // `fill` is used only for constant padding.
  Padder(const StridedView& from, const StridedView& to, const ops::PadParameters& padding,
         std::size_t element_bytes, Element fill);

  void operator()(const std::byte* from, std::byte* to) const;

 private:
  StridedCopy middle_;
  std::vector<StridedCopy> borders_;
  bool mirrors_;  // If this is set, borders are copied from the target itself instead of from `fill_`.
  Element fill_;
};

}  // namespace nnemu::cpu
