#include "tools/nnemu/outputs/run_outputs.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "emulator/base/output_file.h"
#include "emulator/report/baseline/baseline.h"
#include "emulator/report/json.h"
#include "emulator/report/junit.h"
#include "emulator/report/markdown.h"
#include "emulator/report/summary.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

struct OutputKind {
  const char* option;
  const char* value_name;
  const char* help;
  std::unique_ptr<Output> (*open)(const std::filesystem::path&, const RunSubject&);
  // If this is set, the output needs the scenario's streams to run, so `nnemu exec` does not offer it.
  bool needs_workload = false;
};

constexpr OutputKind kOutputKinds[] = {
    {"json", "FILE", "Write the full report; - means standard output, instead of the summary",
     open_report<write_json>},
    {"junit", "FILE", "Write JUnit XML with a test case for each expectation", open_report<write_junit>},
    {"markdown", "FILE", "Write the verdict and what changed as Markdown, for a pull request",
     open_report<write_markdown>},
    {"html", "FILE", "Write an HTML page with a timeline, latencies and the model's graph", open_html},
    {"trace", "FILE", "Write every execution and step as a trace for Perfetto", open_trace},

    {.option = "save-outputs",
     .value_name = "DIR",
     .help = "Save each stream's first outputs as DIR/STREAM/output_0.npy",
     .open = open_saved_outputs,
     .needs_workload = true},
};

}  // namespace

RunOutputs::RunOutputs(CommandLine& line, Recorder::Clients clients)
    : line_(line), clients_(clients), paths_(std::size(kOutputKinds)) {
  for (std::size_t at = 0; at < paths_.size(); ++at) {
    const OutputKind& kind = kOutputKinds[at];
    if (!kind.needs_workload || clients == Recorder::Clients::kWorkload)
      line.option(kind.option, kind.value_name, kind.help, paths_[at]);
  }
  line.option("baseline", "FILE", "Fail on a regression against this earlier --json report", baseline_path_);
  line.option(
      "threshold", "FIGURE=LIMIT",
      "Allow a change against the baseline, as in latency=10%, placement=2 or energy=off; may be repeated",
      threshold_settings_);
}

void RunOutputs::load_baseline() {
  if (!baseline_path_ && !threshold_settings_.empty())
    line_.fail("--threshold applies to a comparison with a baseline", "Add --baseline OLD.json.");
  if (!baseline_path_) return;
  for (const std::string& setting : threshold_settings_) thresholds_.set(setting);
  reject_standard_input(*baseline_path_, "baseline");
  baseline_ = read_baseline(*baseline_path_);
  // The new report may replace the baseline, but no other kind of output may.
  static_assert(std::string_view(kOutputKinds[0].option) == "json");
  std::error_code ignored;
  if (paths_[0] && std::filesystem::equivalent(*paths_[0], *baseline_path_, ignored))
    release_input(*baseline_path_);
}

void RunOutputs::check_paths() const {
  DistinctFiles files(line_);

  for (std::size_t at = 0; at < paths_.size(); ++at) {
    if (paths_[at]) files.writes_report(kOutputKinds[at].option, *paths_[at]);
  }
}

std::vector<EventReader*> RunOutputs::open(const Scenario& scenario) {
  check_paths();
  load_baseline();
  std::vector<EventReader*> readers = {&recorder_.emplace(scenario, clients_),
                                       &plan_notes_.emplace(scenario, clients_)};
  for (std::size_t at = 0; at < paths_.size(); ++at) {
    if (!paths_[at]) continue;
    outputs_.push_back(kOutputKinds[at].open(*paths_[at], {scenario, clients_}));
    if (EventReader* reader = outputs_.back()->reader()) readers.push_back(reader);
  }
  return readers;
}

bool RunOutputs::uses_standard_output() const {
  return std::ranges::any_of(
      paths_, [](const std::optional<std::string>& path) { return path && is_standard_output(*path); });
}

std::optional<Channel> RunOutputs::summary_channel() const {
  if (clients_ == Recorder::Clients::kProgram) return Channel::kError;
  return uses_standard_output() ? std::nullopt : std::optional(Channel::kOutput);
}

Report RunOutputs::finish(std::optional<std::string> command_failure) {
  Report report = recorder_->report();
  report.passed &= !command_failure;
  report.command_failure = std::move(command_failure);
  plan_notes_->add_to(report);
  if (baseline_) {
    report.baseline = compare_with_baseline(*baseline_, report, thresholds_);
    report.passed &= report.baseline->passed;
  }
  for (const std::unique_ptr<Output>& output : outputs_) output->write(report);
  for (const std::unique_ptr<Output>& output : outputs_) output->commit();
  if (const std::optional<Channel> channel = summary_channel())
    print(summarize(report, style_for(*channel)), *channel);
  return report;
}

}  // namespace nnemu::cli
