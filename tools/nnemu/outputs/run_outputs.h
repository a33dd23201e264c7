#pragma once

#include "emulator/report/baseline/thresholds.h"
#include "emulator/report/plan_notes.h"
#include "emulator/report/recorder.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/outputs/output.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {

// Compares a run with its baseline if it has one, and writes its summary and each file that its options
// request:
//
//   RunOutputs outputs(line);                           // declares --json and the other options
//   ... line.parse() ...
//   run_scenario(scenario, {.readers = outputs.open(scenario)});
//   const Report report = outputs.finish();
class RunOutputs {
 public:
  explicit RunOutputs(CommandLine& line, Recorder::Clients clients = Recorder::Clients::kWorkload);

  // Throws InputError for an output that cannot be written, and for a bad baseline. The scenario must outlive
  // finish().
  std::vector<EventReader*> open(const Scenario& scenario);

  // Returns true if an output goes to standard output, which nothing else may then use. Call this after
  // parsing.
  bool uses_standard_output() const;

  // Writes the files, and then prints the summary. `command_failure` says how the program under `nnemu exec`
  // failed, and makes the report fail too.
  Report finish(std::optional<std::string> command_failure = {});

 private:
  void check_paths() const;
  void load_baseline();
  // Returns where the summary goes. Under `exec` it is standard error. Otherwise there is no summary if a
  // file uses standard output.
  std::optional<Channel> summary_channel() const;

  const CommandLine& line_;
  Recorder::Clients clients_;
  std::vector<std::optional<std::string>> paths_;  // Has one entry for each kind of output.
  std::optional<std::string> baseline_path_;
  std::vector<std::string> threshold_settings_;
  Thresholds thresholds_;
  std::optional<Report> baseline_;
  std::optional<Recorder> recorder_;
  std::optional<PlanNotes> plan_notes_;
  std::vector<std::unique_ptr<Output>> outputs_;
};

}  // namespace nnemu::cli
