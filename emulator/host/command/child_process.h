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
    // The command shares our standard input, output and error, and receives the signals that would end us.
    kShared,
    // This is like kShared, except that the command's standard output goes to our standard error.
    kToStandardError,
    // The command has no input, and its output goes to a file. Many threads may run such commands at once.
    kCaptured
  };

  // The first argument is looked up in PATH. No shell interprets the arguments.
  std::vector<std::string> arguments;
  Output output = Output::kShared;
  // After this much wall-clock time, the command and all the processes that it started are killed.
  std::optional<Duration> time_limit;
};

struct CommandEnding {
  // The status as a shell reports it, which is 128 plus the signal's number if a signal ended the command.
  int exit_status = 0;
  int signal = 0;
  bool timed_out = false;
};

// Returns a phrase such as "exited with status 3", "was ended by SIGSEGV" or "was killed at its time limit
// of 30.0 s".
std::string describe(const CommandEnding& ending, const Command& command);

// Runs the command to its end, with `settings` added to our environment. Captured output goes to
// `capture_file`. Throws InputError if it cannot be started.
CommandEnding run_child_process(const Command& command, const std::map<std::string, std::string>& settings,
                                const std::filesystem::path& capture_file);

}  // namespace nnemu
