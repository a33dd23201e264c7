#pragma once

#include <array>
#include <csignal>

namespace nnemu::cli {

// While this lives, Ctrl-C and the like ask the work to stop, so that it can tidy up and say what it has
// found. A third one ends the program as usual.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  static bool asked();
  // By a second Ctrl-C, or by any other signal.
  static bool insisted();
  // Ends the program by the signal, if one came, so that a shell's loop ends too.
  static void pass_on();

 private:
  static void restore();

  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};
  static void note(int signal);
  static inline std::array<void (*)(int), kSignals.size()> before_{};
};

}  // namespace nnemu::cli
