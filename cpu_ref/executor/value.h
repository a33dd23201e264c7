#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu_ref/buffer.h"
#include "runtime/model/model.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// The caller's buffer for one output of the main model.
struct Destination {
  std::byte* data = nullptr;  // It is null if the result should stay in the executor's own memory.
  std::size_t length = 0;
  const Dimensions* dimensions = nullptr;  // The shape that the caller expects, or null.
  bool omitted = false;
  bool reached = false;  // The run has computed the output's shape, whether or not it fits.
};

// One operand during a run.
struct Value {
  OperandView view;
  std::size_t bytes = 0;
  // It increases whenever the type or the omitted flag changes, so that readers know to recreate their
  // kernels.
  std::uint64_t revision = 0;
  // The executor's memory for this operand. It is null unless an operation writes the operand, and also for a
  // result that is folded or is an alias.
  Buffer* buffer = nullptr;
  // It is null unless the operand is an output of the main model.
  Destination* destination = nullptr;
};

// It is equivalent to a == b, but avoids a call to memcmp, which would cost more than the few comparisons.
inline bool is_same_shape(const Dimensions& a, const Dimensions& b) {
  return std::ranges::equal(a, b, [](std::uint32_t x, std::uint32_t y) { return x == y; });
}

// Returns OP_FAILED, naming the operand, unless its declared shape allows its actual shape.
Status check_shape(const Model& model, OperandIndex operand, const Dimensions& actual,
                   const Dimensions& declared);

}  // namespace nnemu::cpu
