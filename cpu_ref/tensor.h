#pragma once

#include <span>
#include <vector>

#include "cpu_ref/executor.h"

namespace nnemu::cpu {

// A tensor that owns its data, for code that is not on a hot path.
struct Tensor {
  OperandType type;
  std::vector<std::byte> bytes;

  // Creates a tensor from stored numbers, which are rounded and clamped to the type. For a quantised tensor,
  // this function and numbers() use the raw integers.
  static Tensor from_numbers(OperandType type, std::span<const double> numbers);
  std::vector<double> numbers() const;
  // Returns the real values, with the scale and zero point applied.
  std::vector<double> real_values() const;
};

// Runs a model once, and allocates outputs of whatever shape it produces.
Result<std::vector<Tensor>> evaluate(const SharedModel& model, std::span<const Tensor> inputs,
                                     const Numerics& numerics = {}, RunObserver* observer = nullptr);

}  // namespace nnemu::cpu
