#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/base/file_descriptor.h"

namespace nnemu {

// What a loop waits for when it has nothing to run. The wait ends at `until` or when a descriptor becomes
// readable.
struct LoopWait {
  std::optional<std::chrono::steady_clock::time_point> until;
  std::vector<std::shared_ptr<const FileDescriptor>> readable;
};

// Wraps the Asio io_context in which a Loop sleeps. It makes no system call until it first has to wait.
class IoWaiter {
 public:
  using WallClock = std::chrono::steady_clock;

  // Runs whatever is ready. It returns what to wait for next, or nothing to stop.
  using Iteration = std::function<std::optional<LoopWait>()>;

  // The interface is virtual because a test program and the C library each contain a copy of Asio, and an
  // io_context must only ever be used by the copy that created it.
  static std::unique_ptr<IoWaiter> make();
  virtual ~IoWaiter() = default;

  // Calls `iteration` and waits as it asks, until it returns nothing. A wait may end early.
  virtual void run(const Iteration& iteration) = 0;
};

}  // namespace nnemu
