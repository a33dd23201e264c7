#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/loop/descriptor.h"

namespace nnemu {

// The Asio io_context behind a Loop. It gives the loop turns, and does all the waiting between them. It makes
// no system call until it first has to wait.
class Pump {
 public:
  using WallClock = std::chrono::steady_clock;

  // What brings the next turn: whichever comes first.
  struct Wait {
    std::optional<WallClock::time_point> until;
    std::vector<std::shared_ptr<const Descriptor>> readable;
  };
  using Turn = std::function<std::optional<Wait>()>;

  // The calls are virtual because a test program and the C library each hold a copy of Asio, and one
  // io_context must only ever meet one of them.
  static std::unique_ptr<Pump> make();
  virtual ~Pump() = default;

  // Gives turns until one asks for no more. A turn may come early.
  virtual void run(const Turn& turn) = 0;
  // Brings the next turn forward. Safe from any thread.
  virtual void interrupt() = 0;
};

}  // namespace nnemu
