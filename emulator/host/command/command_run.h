#pragma once

#include <span>

#include "emulator/host/command/child_process.h"
#include "emulator/report/report.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// The libneuralnetworks.so that came with this program, in its build tree or installed, unless NNEMU_LIBRARY
// names another. Throws InputError if there is none.
std::filesystem::path find_library();

// Runs any NNAPI program against a scenario's devices, and then tells the readers all that happened, up to
// its exit, its crash or its being killed.
class CommandRun {
 public:
  // `scenario` is what `source` loads as. Throws InputError if the command cannot be started, or if
  // the journal of any of its processes is incomplete.
  CommandRun(const ScenarioSource& source, const Scenario& scenario, const Command& command,
             std::span<EventReader* const> readers);

  const CommandEnding& ending() const { return ending_; }
  // How many of its processes used NNAPI.
  std::uint32_t process_count() const { return process_count_; }
  // The end of what it printed, if that was captured.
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

// For callers that want only the report.
CommandResult run_command(const ScenarioSource& source, const Command& command, ModelCache* cache = nullptr);

}  // namespace nnemu
