#pragma once

#include "runtime/device/device.h"

namespace nnemu {

// Replaces a successful answer with a general failure if `rule_holds` is false.
template <class T>
void require(Answer<T>& answer, bool rule_holds, const char* violation) {
  if (answer.status == DriverStatus::kNone && !rule_holds)
    answer = {DriverStatus::kGeneralFailure, {}, violation};
}

inline constexpr const char* kNullResult = "it reported success but returned no result";

inline constexpr const char* kImpossibleTiming = "it reported more time on the hardware than in the driver";

inline bool is_possible(const Timing& timing) {
  return !timing.on_hardware || !timing.in_driver || *timing.on_hardware <= *timing.in_driver;
}

// Drivers below feature level 5 report timing in whole microseconds.
inline void round_for_level(Timing& timing, FeatureLevel level) {
  if (level >= FeatureLevel::k5) return;
  for (std::optional<Duration>* duration : {&timing.on_hardware, &timing.in_driver}) {
    if (*duration) *duration = std::chrono::floor<std::chrono::microseconds>(**duration);
  }
}

}  // namespace nnemu
