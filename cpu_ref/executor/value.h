#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu_ref/buffer.h"
#include "runtime/model/model.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// Where the caller wants one output of the main model, and what became of it.
struct Destination {
  std::byte* data = nullptr;  // Null if the result is to stay in the executor's own memory.
  std::size_t length = 0;
  const Dimensions* dimensions = nullptr;  // What the caller expects, if anything.
  bool omitted = false;
  bool reached = false;  // Its shape is known, whether or not it fits.
};

// One operand during a run.
struct Value {
  OperandView view;
  std::size_t bytes = 0;
  // Rises whenever the type changes or the operand comes or goes, so that readers know to prepare again.
  std::uint64_t revision = 0;
  Buffer* buffer = nullptr;
  Destination* destination = nullptr;
};

// As a == b, without the call of memcmp that would cost more than the few comparisons.
inline bool is_same_shape(const Dimensions& a, const Dimensions& b) {
  return std::ranges::equal(a, b, [](std::uint32_t x, std::uint32_t y) { return x == y; });
}

// OP_FAILED, naming the operand, unless its real shape is one that the declared shape allows.
Status check_shape(const Model& model, OperandIndex operand, const Dimensions& actual,
                   const Dimensions& declared);

}  // namespace nnemu::cpu
