#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/base/file_descriptor.h"

namespace nnemu {

// What a loop waits for when it has nothing to run. Whichever comes first ends the wait.
struct LoopWait {
  std::optional<std::chrono::steady_clock::time_point> until;
  std::vector<std::shared_ptr<const FileDescriptor>> readable;
};

// The Asio io_context behind a Loop. It gives the loop turns, and does all the waiting between them. It makes
// no system call until it first has to wait.
class Pump {
 public:
  using WallClock = std::chrono::steady_clock;

  using Turn = std::function<std::optional<LoopWait>()>;

  // The calls are virtual because a test program and the C library each hold a copy of Asio, and one
  // io_context must only ever meet one of them.
  static std::unique_ptr<Pump> make();
  virtual ~Pump() = default;

  // Gives turns until one asks for no more. A turn may come early.
  virtual void run(const Turn& turn) = 0;
};

}  // namespace nnemu
