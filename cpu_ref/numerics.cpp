#include "cpu_ref/numerics.h"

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

}  // namespace nnemu::cpu
