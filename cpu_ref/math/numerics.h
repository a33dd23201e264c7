#pragma once

#include <string>
#include <vector>

#include "runtime/core/names.h"
#include "runtime/model/operation_code.h"

namespace nnemu {
struct Operation;
}

namespace nnemu::cpu {

enum class Precision { kFloat32, kFloat16 };
Names<Precision> names_of(Precision);

// Selects how requantisation rounds when it scales a 32-bit sum down to a quantised result.
enum class Rounding {
  kDouble,    // Rounds after the multiplication and again after the shift, as Android does.
  kSingle,    // Rounds once, with halves up.
  kHalfEven,  // Rounds once, with halves to even, like hardware that scales in floating point.
  kTruncate,  // Rounds towards minus infinity, like a plain shift.
};
Names<Rounding> names_of(Rounding);

// Describes how a device's arithmetic differs from the reference. The defaults give the reference itself.
struct Numerics {
  // With kFloat16, every float32 input, constant and result of an operation is rounded to float16 and can
  // overflow.
  Precision storage = Precision::kFloat32;
  // With kFloat16, every partial sum in convolutions, matrix multiplications, pooling and reductions is
  // rounded.
  Precision accumulation = Precision::kFloat32;
  // It applies `storage` and `accumulation` only to models that allow float16.
  bool only_if_relaxed = false;
  // It lists the operations that are exempt from `storage` and `accumulation`.
  std::vector<OperationCode> keep_float32;
  Rounding rounding = Rounding::kDouble;
  // The operations that compute a node of one of these operators of a model file are exempt too. Letter case
  // does not matter.
  std::vector<std::string> keep_float32_operators;

  // stores_float16() and accumulation_in() ignore `only_if_relaxed`. Call for_model() first to apply it.
  bool stores_float16(const Operation& operation) const;
  Precision accumulation_in(const Operation& operation) const;
  // Returns the numerics that apply to a model. `relaxed` says whether the model allows float16.
  Numerics for_model(bool relaxed) const;

  bool operator==(const Numerics&) const = default;
};

}  // namespace nnemu::cpu
