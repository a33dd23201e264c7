#pragma once

#include <string_view>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"

namespace nnemu {

[[noreturn]] void throw_too_long(std::string_view what, std::string_view name, const SourceLocation& where);

// A computed duration stops at kLongestDuration. To wait for one that did would give a wrong time, so this
// throws InputError: "a step on" 'npu' would last too long.
Duration checked_duration(Duration duration, std::string_view what, const auto& device_or_stream) {
  if (duration >= kLongestDuration) throw_too_long(what, device_or_stream.name, device_or_stream.where);
  return duration;
}

}  // namespace nnemu
