#pragma once

#include "runtime/device/device.h"

namespace nnemu {

// Turns a successful answer that breaks a rule into a general failure.
template <class T>
void require(Answer<T>& answer, bool rule_holds, const char* breach) {
  if (answer.status == DriverStatus::kNone && !rule_holds)
    answer = {DriverStatus::kGeneralFailure, {}, breach};
}

inline constexpr const char* kNullResult = "it answered with success but no result";

}  // namespace nnemu
