#pragma once

#include "emulator/analysis/explain/notes/plan_notes.h"
#include "emulator/report/recorder.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/outputs/output.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {

// The summary of a run, and each file that its options ask for:
//
//   RunOutputs outputs(line);                           // declares --json and the rest
//   ... line.parse() ...
//   run_scenario(scenario, {.readers = outputs.open(scenario)});
//   const Report report = outputs.finish();
class RunOutputs {
 public:
  explicit RunOutputs(CommandLine& line, Recorder::Clients clients = Recorder::Clients::kWorkload);

  // Throws InputError for an output that cannot be written. The scenario must outlive finish().
  std::vector<EventReader*> open(const Scenario& scenario);

  // After parsing. If so, nothing else may go there.
  bool uses_standard_output() const;

  // Writes the files, and then prints the summary.
  Report finish(std::optional<std::string> command_failure = {});

 private:
  void check_paths() const;
  // A program keeps standard output for itself. Nothing if a file has taken it.
  std::optional<Channel> summary_channel() const;

  const CommandLine& line_;
  Recorder::Clients clients_;
  std::vector<std::optional<std::string>> paths_;  // One for each kind of output.
  std::optional<Recorder> recorder_;
  std::optional<PlanNotes> plan_notes_;
  std::vector<std::unique_ptr<Output>> outputs_;
};

}  // namespace nnemu::cli
