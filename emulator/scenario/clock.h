#pragma once

#include "runtime/core/names.h"

namespace nnemu {

// Virtual time jumps from one action to the next. Real time follows the wall clock.
enum class Clock { kVirtual, kReal };

inline Names<Clock> names_of(Clock) {
  static constexpr Named<Clock> kNames[] = {{Clock::kVirtual, "virtual"}, {Clock::kReal, "real"}};
  return kNames;
}

}  // namespace nnemu
