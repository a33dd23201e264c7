#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/time.h"

namespace nnemu {

struct Command {
  enum class Output {
    kShared,           // It has our standard input, output and error, and the signals that would end us.
    kToStandardError,  // The same, but it leaves our standard output alone.
    kCaptured          // It reads nothing and shows nothing. Many threads may run such commands at once.
  };

  std::vector<std::string> arguments;  // The first is looked up in PATH. No shell reads them.
  Output output = Output::kShared;
  std::optional<Duration> time_limit;  // On the wall clock. It is then killed, with all that it started.
};

struct CommandEnding {
  int exit_status = 0;  // As a shell gives it: 128 plus the signal, if one ended it.
  int signal = 0;
  bool timed_out = false;
};

// "exited with status 3", "was ended by SIGSEGV", "was killed at its time limit of 30.0 s".
std::string describe(const CommandEnding& ending, const Command& command);

// Runs the command to its end, with `settings` added to our environment. Captured output goes to
// `capture_file`. Throws InputError if it cannot be started.
CommandEnding run_child_process(const Command& command, const std::map<std::string, std::string>& settings,
                                const std::filesystem::path& capture_file);

}  // namespace nnemu
