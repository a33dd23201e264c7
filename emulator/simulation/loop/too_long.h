#pragma once

#include <string_view>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"

namespace nnemu {

[[noreturn]] void throw_too_long(std::string_view what, std::string_view name, const SourceLocation& where);

// Returns `duration`, or throws InputError if it was clamped to kLongestDuration, because waiting for a
// clamped duration would give a wrong time. `what` starts the message, as in "one step on" 'npu' would last
// too long.
Duration checked_duration(Duration duration, std::string_view what, const auto& device_or_stream) {
  if (duration >= kLongestDuration) throw_too_long(what, device_or_stream.name, device_or_stream.where);
  return duration;
}

}  // namespace nnemu
