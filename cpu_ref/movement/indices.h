#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/core/status.h"

namespace nnemu::cpu {

// Returns OP_FAILED, naming the input, unless every index is in [0, limit).
inline Status check_indices(std::span<const std::int32_t> indices, std::size_t limit, std::string_view name) {
  const auto invalid = std::ranges::find_if(
      indices, [limit](std::int32_t index) { return static_cast<std::size_t>(index) >= limit; });
  if (invalid == indices.end()) return {};
  return op_failed("{}[{}] is {}; it must be at least 0 and below {}", name, invalid - indices.begin(),
                   *invalid, limit);
}

}  // namespace nnemu::cpu
