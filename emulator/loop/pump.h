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

  Pump();
  ~Pump();

  // Gives turns until one asks for no more. A turn may come early.
  void run(const Turn& turn);
  // Brings the next turn forward. Safe from any thread.
  void interrupt();

 private:
  class Context;
  std::unique_ptr<Context> context_;
};

}  // namespace nnemu
