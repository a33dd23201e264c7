#include "emulator/compare/compare.h"
#include "emulator/html/pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "emulator/scenario/profiles.h"
#include "tools/nnemu/outputs/answer_files.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"
#include "tools/nnemu/threads_option.h"

namespace nnemu::cli {
namespace {

// "phone-gpu+edge-npu" is one phone with two devices.
std::vector<std::string> profiles_in_mix(const std::string& mix) {
  std::error_code ignored;
  if (std::filesystem::exists(mix, ignored)) return {mix};
  std::vector<std::string> profiles;
  for (const auto& part : std::views::split(mix, '+')) profiles.emplace_back(part.begin(), part.end());
  return profiles;
}

// Random draws go by a device's name, so devices are named by position and not by profile.
ScenarioSource model_on_mix(const ScenarioOptions& options, const std::string& model,
                            const std::string& mix) {
  const std::vector<std::string> profiles = profiles_in_mix(mix);
  ScenarioSource source = options.source(model, profiles);
  std::vector<Override> names;
  for (std::size_t at = 0; at < profiles.size(); ++at)
    names.push_back(
        {fmt::format("devices.{}.name", at), at == 0 ? "device" : fmt::format("device{}", at + 1)});
  source.overrides.insert(source.overrides.begin(), names.begin(), names.end());
  return source;
}

std::vector<std::string> builtin_drivers() {
  std::vector<std::string> names;
  for (const Profile& profile : builtin_profiles()) {
    if (profile.type != DeviceType::kCpu) names.push_back(profile.name);
  }
  return names;
}

Grid grid_of(const ScenarioOptions& options, const std::vector<std::string>& scenarios, bool varies_keys) {
  const bool is_lone_model = scenarios.size() == 1 && ScenarioOptions::is_model(scenarios[0]) && !varies_keys;
  const std::vector<std::string> mixes =
      is_lone_model && options.profiles().empty() ? builtin_drivers() : options.profiles();
  const bool by_device = is_lone_model || mixes.size() > 1;
  const bool by_scenario = scenarios.size() > 1;
  // A key of a device would have nothing to change on the CPU alone.
  const auto changes_a_device = [](const Override& change) { return change.key.starts_with("devices"); };

  Grid grid;
  if (by_scenario) grid.axes.emplace_back("scenario");
  if (by_device) grid.axes.emplace_back("device");
  for (const std::string& scenario : scenarios) {
    const auto add = [&](const std::string& device, ScenarioSource source) {
      Variant& variant = grid.variants.emplace_back(Variant{.source = std::move(source)});
      if (by_scenario) variant.labels.push_back(scenario);
      if (by_device) variant.labels.push_back(device);
    };
    if (mixes.empty() || is_lone_model) {
      ScenarioSource alone = options.source(scenario, {});
      if (is_lone_model) std::erase_if(alone.overrides, changes_a_device);
      add("CPU alone", std::move(alone));
    }
    for (const std::string& mix : mixes)
      add(mix,
          by_device ? model_on_mix(options, scenario, mix) : options.source(scenario, profiles_in_mix(mix)));
  }
  return grid;
}

int compare_main(CommandLine& line) {
  ScenarioOptions options(line);
  std::vector<std::string> variations;
  line.option("vary", "KEY=A,B,C", "Run once for each value of a key; repeat it for a grid", variations);
  ThreadsOption parallel(line);
  ComparisonReport comparison;
  AnswerFiles files(line);
  files.offer("json", "Write the table as JSON; - is standard output, in place of the summary",
              [&](std::ostream& out) { write_json(comparison, out); });
  files.offer("csv", "Write the table as CSV", [&](std::ostream& out) { write_csv(comparison, out); });
  files.offer("html", "Write the table as a page with bars",
              [&](std::ostream& out) { write_html(comparison, out); });

  const std::vector<std::string> scenarios = line.parse();
  if (scenarios.empty()) line.fail("no scenario is given");
  Grid grid = grid_of(options, scenarios, !variations.empty());
  for (const std::string& variation : variations) grid.vary(variation);
  if (grid.axes.empty())
    line.fail("there is nothing to compare it with", "Add another scenario, or --vary KEY=A,B.");
  files.open(scenarios);

  ProgressLine progress(grid.variants.size(), "runs");
  comparison = compare(grid, {parallel.threads(), [&](std::size_t finished) { progress.update(finished); }});
  progress.clear();
  files.finish(summarize(comparison, style_for(Channel::kOutput)));
  return std::ranges::all_of(comparison.rows, &ComparisonRow::passed) ? kExitHeld : kExitBroken;
}

}  // namespace

constexpr Subcommand kCompareCommand = {
    .name = "compare",
    .usage = "SCENARIO... [OPTION...]",
    .summary = "Run scenarios, settings or devices side by side",
    .details = R"(
All run with the same seed. A .tflite file or builtin:NAME runs on each --device in turn, where A+B
is a phone with both. Given alone, it runs on the CPU and on every built-in profile.

  nnemu compare before.yaml after.yaml --csv table.csv
  nnemu compare scenario.yaml --vary devices.npu.slots=1,2 --vary 'workload.app.devices=[npu],[gpu]'
  nnemu compare model.tflite --device phone-gpu --device edge-npu --device phone-gpu+edge-npu
)",
    .run = compare_main,
};

}  // namespace nnemu::cli
