#pragma once

#include <array>
#include <csignal>

namespace nnemu::cli {

// While this object exists, Ctrl-C and similar signals ask the search to stop, so that it can clean up and
// report what it has found. A third signal ends the program as usual.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // Returns true after the first signal.
  static bool stop_requested();
  // Returns true after a second Ctrl-C, or after any other signal. Shrinking should then stop too.
  static bool abort_requested();
  // If a signal was received, raises it again to end the program, so that a calling shell loop ends too.
  static void reraise();

 private:
  static void restore();

  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};
  static void note(int signal);
  static inline std::array<void (*)(int), kSignals.size()> before_{};
};

}  // namespace nnemu::cli
