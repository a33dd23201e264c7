#include "emulator/analysis/explore/results/scenario_files.h"

#include <list>

#include "emulator/analysis/explore/results/summary.h"
#include "emulator/base/output_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/load.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

namespace fs = std::filesystem;

// Returns true for standard output, a pipe or a device, which gets all the scenarios as one YAML stream.
bool takes_one_stream(const fs::path& file) {
  std::error_code ignored;
  return is_standard_output(file) || (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored));
}

std::string scenario_text(const Exploration& exploration, const Finding& finding, const fs::path& file,
                          ModelCache& models) {
  const std::string name = file.filename().string();
  const ScenarioSource shrunk{
      .text = finding.scenario, .file = exploration.file, .folder = exploration.folder, .has_lines = false};
  const ScenarioSource written{
      .text = fmt::format("# Found by nnemu explore in {}.\n# {}\n# To reproduce it: {}\n{}",
                          printable(exploration.file), describe_symptom(exploration, finding),
                          replay_command(exploration, finding, name), to_yaml(shrunk, file.parent_path())),
      .file = file.string(),
      .folder = file.parent_path(),
      .has_lines = false};
  // The result is unused: loading only checks that the text is a valid scenario.
  load_scenario(written, &models);
  return with_checksum(written.text, FileKind::kFinding);
}

}  // namespace

fs::path sibling_of(const fs::path& file, const std::string& suffix) {
  if (takes_one_stream(file)) return file;
  return file.parent_path() / (file.stem().string() + "-" + suffix + file.extension().string());
}

std::vector<std::string> write_scenarios(const Exploration& exploration, const fs::path& file) {
  const bool as_stream = takes_one_stream(file);
  // With --merge, the scenario has not been read, so it is not protected yet.
  protect_input(exploration.file, "scenario");
  const std::shared_ptr<ModelCache> models = make_model_cache();
  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const Finding& finding : exploration.findings) {
    names.push_back(names.empty() ? file : sibling_of(file, std::to_string(names.size() + 1)));

    texts.push_back(scenario_text(exploration, finding, as_stream ? "FILE" : names.back(), *models));
  }
  if (as_stream) {
    OutputFile output(file, FileKind::kFinding);
    for (const std::string& text : texts) output.stream() << (&text == texts.data() ? "" : "---\n") << text;
    output.commit();
    return {};
  }
  std::list<OutputFile> outputs;
  for (std::size_t at = 0; at < names.size(); ++at) {
    OutputFile& output = outputs.emplace_back(names[at], FileKind::kFinding);
    output.stream() << texts[at];
    output.close();
  }
  for (OutputFile& output : outputs) output.commit();
  return names;
}

}  // namespace nnemu::explore
