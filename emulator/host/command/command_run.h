#pragma once

#include <span>

#include "emulator/host/command/child_process.h"
#include "emulator/report/report.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// Returns the path of the libneuralnetworks.so that was built or installed with this program, unless
// NNEMU_LIBRARY names another. Throws InputError if there is none.
std::filesystem::path find_library();

// Runs a program against a scenario's devices, and then sends the readers every event up to the moment that
// the program exited, crashed or was killed.
class CommandRun {
 public:
  // `scenario` must be the result of loading `source`. Throws InputError if the command cannot be started, or
  // if the journal of any of its processes is incomplete. If `capture_folder` is not empty, the program saves
  // its models and inputs there, and the readers get ExecutionCaptured.
  CommandRun(const ScenarioSource& source, const Scenario& scenario, const Command& command,
             std::span<EventReader* const> readers, const std::filesystem::path& capture_folder = {});

  const CommandEnding& ending() const { return ending_; }
  // Returns the number of the command's processes that used the emulated phone.
  std::uint32_t process_count() const { return process_count_; }
  // Returns the last part of the command's output, if that was captured.
  const std::string& output() const { return output_; }

 private:
  CommandEnding ending_;
  std::uint32_t process_count_ = 0;
  std::string output_;
};

struct CommandResult {
  CommandEnding ending;
  std::uint32_t process_count = 0;
  std::string output;
  Report report;
};

// Runs the command, for callers that need only its report.
CommandResult run_command(const ScenarioSource& source, const Command& command, ModelCache* cache = nullptr);

}  // namespace nnemu
