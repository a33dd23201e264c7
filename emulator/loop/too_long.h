#pragma once

#include <string_view>

#include "emulator/random/distribution.h"

namespace nnemu {

[[noreturn]] void throw_too_long(std::string_view what, std::string_view name);

// A computed duration stops at kLongestDuration. To wait for one that did would give a wrong time, so this
// throws InputError: "a step on" 'npu' would last too long.
inline Duration unless_too_long(Duration duration, std::string_view what, std::string_view name) {
  if (duration >= kLongestDuration) throw_too_long(what, name);
  return duration;
}

}  // namespace nnemu
