#pragma once

#include <vector>

#include "runtime/core/names.h"
#include "runtime/model/operation_code.h"

namespace nnemu::cpu {

enum class Precision { kFloat32, kFloat16 };
Names<Precision> names_of(Precision);  // "float32", "float16"

// How a 32-bit sum is scaled down to a quantised result.
enum class Rounding {
  kDouble,    // Android's: once after the multiplication and again after the shift.
  kSingle,    // Once, halves up.
  kHalfEven,  // Once, halves to even, as hardware that scales in floating point does.
  kTruncate,  // Towards minus infinity, as a bare shift does.
};
Names<Rounding> names_of(Rounding);  // "double", "single", "half_even", "truncate"

// How a device's arithmetic differs from the reference. The default is the reference itself.
struct Numerics {
  // float16: each float32 input, constant and result of an operation is rounded to float16, and overflows.
  Precision storage = Precision::kFloat32;
  // float16: so is every partial sum in convolutions, matrix products, pooling and reductions.
  Precision accumulation = Precision::kFloat32;
  bool only_if_relaxed = false;             // The two above apply only to models that allow float16.
  std::vector<OperationCode> keep_float32;  // Operations that they never apply to.
  Rounding rounding = Rounding::kDouble;

  // These two take no account of `only_if_relaxed`; for_model() does.
  bool stores_float16(OperationCode code) const;
  Precision accumulation_in(OperationCode code) const;
  Numerics for_model(bool relaxed) const;

  bool operator==(const Numerics&) const = default;
};

}  // namespace nnemu::cpu
