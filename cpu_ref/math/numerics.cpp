#include "cpu_ref/math/numerics.h"

#include <algorithm>

namespace nnemu::cpu {

Names<Precision> names_of(Precision) {
  static constexpr Named<Precision> kNames[] = {{Precision::kFloat32, "float32"},
                                                {Precision::kFloat16, "float16"}};
  return kNames;
}

Names<Rounding> names_of(Rounding) {
  static constexpr Named<Rounding> kNames[] = {{Rounding::kDouble, "double"},
                                               {Rounding::kSingle, "single"},
                                               {Rounding::kHalfEven, "half_even"},
                                               {Rounding::kTruncate, "truncate"}};
  return kNames;
}

bool Numerics::stores_float16(OperationCode code) const {
  return storage == Precision::kFloat16 && std::ranges::count(keep_float32, code) == 0;
}

Precision Numerics::accumulation_in(OperationCode code) const {
  return std::ranges::count(keep_float32, code) == 0 ? accumulation : Precision::kFloat32;
}

Numerics Numerics::for_model(bool relaxed) const {
  return only_if_relaxed && !relaxed ? Numerics{.rounding = rounding} : *this;
}

}  // namespace nnemu::cpu
