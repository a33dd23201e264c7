#include "cpu_ref/executor/value.h"

#include <algorithm>

namespace nnemu::cpu {

Status check_shape(const Dimensions& actual, const Dimensions& declared) {
  const auto allowed = [](std::uint32_t size, std::uint32_t wanted) { return wanted == 0 || size == wanted; };
  if (declared.empty() || std::ranges::equal(actual, declared, allowed)) return {};
  return op_failed("its shape is {}, but {} was declared", to_string(actual), to_string(declared));
}

}  // namespace nnemu::cpu
