#include "tools/nnemu/explore/search_outputs.h"

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/results/scenario_files.h"
#include "emulator/analysis/explore/results/summary.h"
#include "runtime/core/format.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {

SearchOutputs::SearchOutputs(CommandLine& line) : line_(line) {
  line.option("output", "FILE", "Write a shrunk scenario for each cause to FILE, FILE-2 and so on",
              scenario_path_);
  line.option("json", "FILE", "Write the result; - means standard output, instead of the summary",
              json_path_);
}

void SearchOutputs::act_as(explore::Shard rank) {
  leaves_verdict_to_merge_ = json_path_.has_value();
  for (std::optional<std::string>* path : {&scenario_path_, &json_path_}) {
    if (*path) *path = explore::sibling_of(**path, fmt::format("{}-of-{}", rank.index, rank.count));
  }
}

void SearchOutputs::open() {
  DistinctFiles files(line_);

  if (scenario_path_) files.writes_yaml("output", *scenario_path_);
  if (json_path_) files.writes_report("json", *json_path_);

  // Nothing is written through scenario_file_. Opening it checks that it is writable, and keeps a pipe's
  // reader waiting.
  if (scenario_path_) scenario_file_.emplace(*scenario_path_, FileKind::kFinding);
  if (json_path_) json_file_.emplace(*json_path_);
}

int SearchOutputs::finish(const explore::Exploration& exploration) {
  if (json_file_) {
    explore::write_json(exploration, json_file_->stream());
    json_file_->close();
  }
  std::vector<std::string> files;
  if (scenario_path_) files = explore::write_scenarios(exploration, *scenario_path_);
  scenario_file_.reset();
  if (json_file_) json_file_->commit();

  if (!json_path_ || !is_standard_output(*json_path_)) {
    const Channel channel =
        scenario_path_ && is_standard_output(*scenario_path_) ? Channel::kError : Channel::kOutput;
    print(explore::summarize(exploration, files, style_for(channel)), channel);
    if (!scenario_path_ && !exploration.findings.empty())
      print("--output FILE writes a scenario for each cause.\n");
  }
  return exploration.passed() || leaves_verdict_to_merge_ ? kExitPassed : kExitFailed;
}

}  // namespace nnemu::cli
