#include "cpu_ref/math/float16.h"

namespace nnemu::cpu {

void widen(const Half* from, float* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

void narrow(const float* from, Half* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = Half(from[i]);
}

void round_to_half(const float* from, float* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = round_to_half(from[i]);
}

}  // namespace nnemu::cpu
