#pragma once

#include <span>
#include <vector>

#include "cpu_ref/executor.h"

namespace nnemu::cpu {

// A value with its type, for code that is not on a hot path.
struct Tensor {
  OperandType type;
  std::vector<std::byte> bytes;

  // Stored numbers, rounded and clamped to the type: a quantised tensor takes and gives its integers.
  static Tensor from_numbers(OperandType type, std::span<const double> numbers);
  std::vector<double> numbers() const;
  // What the numbers stand for, with scale and zero point applied.
  std::vector<double> real_values() const;
};

// Runs a model once, finding room for outputs of any shape.
Result<std::vector<Tensor>> evaluate(const SharedModel& model, std::span<const Tensor> inputs,
                                     const Numerics& numerics = {}, RunObserver* observer = nullptr);

}  // namespace nnemu::cpu
