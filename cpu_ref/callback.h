#pragma once

#include <span>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "cpu_ref/tensor.h"
#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

namespace nnemu {

// Computes the results of an operation with the code kCallback. It lets an importer put off a node until its
// inputs are known. Models are shared between threads, so it must be safe to call from several at once.
class Callback {
 public:
  virtual ~Callback() = default;

  // The inputs have exact shapes and all their data, and may be empty. Each result has the declared element
  // type, and any shape that the declaration allows.
  virtual Result<std::vector<cpu::Tensor>> run(std::span<const OperandView> inputs,
                                               const cpu::Numerics& numerics) const = 0;
};

}  // namespace nnemu
