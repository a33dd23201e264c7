#pragma once

#include <cstdint>

#include "cpu_ref/executor/buffer.h"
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

// OP_FAILED unless a real shape is one that the declared shape allows.
Status check_shape(const Dimensions& actual, const Dimensions& declared);

}  // namespace nnemu::cpu
