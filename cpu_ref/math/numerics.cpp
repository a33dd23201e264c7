#include "cpu_ref/math/numerics.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "runtime/model/model.h"

namespace nnemu::cpu {
namespace {

// Lowering names an operation after the node that it computes, as in "Conv:stem/conv1".
bool keeps_float32(const Numerics& numerics, const Operation& operation) {
  const std::size_t colon = operation.name.find(':');
  const std::string_view kind =
      std::string_view(operation.name).substr(0, colon == std::string::npos ? 0 : colon);
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::count(numerics.keep_float32, operation.code) != 0 ||
         std::ranges::any_of(numerics.keep_float32_operators, [&](const std::string& name) {
           return std::ranges::equal(name, kind, {}, lower, lower);
         });
}

}  // namespace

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

bool Numerics::stores_float16(const Operation& operation) const {
  return storage == Precision::kFloat16 && !keeps_float32(*this, operation);
}

Precision Numerics::accumulation_in(const Operation& operation) const {
  return accumulation == Precision::kFloat16 && !keeps_float32(*this, operation) ? accumulation
                                                                                 : Precision::kFloat32;
}

Numerics Numerics::for_model(bool relaxed) const {
  return only_if_relaxed && !relaxed ? Numerics{.rounding = rounding} : *this;
}

}  // namespace nnemu::cpu
