#pragma once

#include <functional>
#include <optional>
#include <source_location>
#include <vector>

#include "emulator/scenario/fault_spec.h"
#include "mock_devices/mocks/latch.h"
#include "runtime/device/device.h"

namespace nnemu::mock {

// How one call differs from what a working device would do. Actions add to it, and then the driver carries it
// out. Left as it is, the call works.
struct Deviation {
  std::optional<DriverStatus> launch_error;
  std::vector<Effect> effects;  // Delays, which add up, and at most one other.
  std::optional<Latch> latch;
  std::source_location where;  // Of the last action, for messages.
};

// The last argument of every mocked method. T is what a successful answer holds.
template <class T>
struct Response : Deviation {
  std::vector<std::function<void(Answer<T>&)>> edits;

  void edit(Answer<T>& answer) const {
    for (const auto& change : edits) change(answer);
  }
};

}  // namespace nnemu::mock
