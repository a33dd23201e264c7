#include <algorithm>
#include <optional>

#include "emulator/analysis/compare/compare.h"
#include "emulator/base/text.h"
#include "emulator/report/html/pages.h"
#include "emulator/scenario/phones.h"
#include "emulator/scenario/profiles.h"
#include "emulator/scenario/variants.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

bool changes_device_of(const Override& change, const std::string& mix) {
  return std::ranges::any_of(profiles_in_mix(mix), [&](const std::string& profile) {
    return to_lower(change.key).starts_with(to_lower("devices." + device_name_for(profile) + "."));
  });
}

// A --set option that names a device applies only to the rows that have that device.
ScenarioSource model_on_mix(const ScenarioOptions& options, const std::string& model, const std::string& mix,
                            const std::vector<std::string>& mixes) {
  ScenarioSource source = options.source(model, {mix});
  std::erase_if(source.overrides, [&](const Override& change) {
    return !changes_device_of(change, mix) && std::ranges::any_of(mixes, [&](const std::string& other) {
      return changes_device_of(change, other);
    });
  });
  return source;
}

// The CPU-only row has no devices, so overrides of devices and faults are dropped. A list of delegates is
// emptied instead, because it also selects the framework.
ScenarioSource model_on_the_cpu(const ScenarioOptions& options, const std::string& model) {
  ScenarioSource source = options.source(model, {});
  std::erase_if(source.overrides, [](const Override& change) {
    const std::string key = to_lower(change.key);
    return key.starts_with("devices") || key.starts_with("faults") || key.ends_with(".devices") ||
           key.find(".delegates.") != std::string::npos;
  });
  for (Override& change : source.overrides) {
    if (to_lower(change.key).ends_with(".delegates")) change.value = "[]";
  }
  return source;
}

std::vector<std::string> builtin_drivers() {
  std::vector<std::string> names;
  for (const Profile& profile : builtin_profiles()) {
    if (profile.type != DeviceType::kCpu && !is_unit_of_builtin_phone(profile.name))
      names.push_back(profile.name);
  }
  return names;
}

// The path of a pipe would tell the reader nothing, so such a scenario is labelled by its name or position.
std::string scenario_label(const ScenarioSource& source, const std::string& scenario, std::size_t position) {
  if (!ScenarioOptions::is_unnamed(scenario)) return scenario;
  const reader::SharedNode document = document_of(source);
  const reader::Node* name = document->find("name");
  return name != nullptr && !name->text.empty() ? name->text : "scenario " + std::to_string(position + 1);
}

// Returns one variant for each scenario and each mix, which is a value of --device. A single model without
// --vary is also run on the CPU alone, and on every built-in accelerator if no --device is given.
Grid grid_of(const ScenarioOptions& options, const std::vector<std::string>& scenarios, bool varies_keys) {
  const bool is_lone_model = scenarios.size() == 1 && ScenarioOptions::is_model(scenarios[0]) && !varies_keys;
  const std::vector<std::string> mixes =
      is_lone_model && options.mixes().empty() ? builtin_drivers() : options.mixes();
  const bool by_device = is_lone_model || mixes.size() > 1;
  const bool by_scenario = scenarios.size() > 1;

  Grid grid{.draws_by_position = by_device};
  if (by_scenario) grid.axes.emplace_back("scenario");
  if (by_device) grid.axes.emplace_back("device");
  for (const std::string& scenario : scenarios) {
    const auto add = [&](const std::string& device, ScenarioSource source) {
      Variant& variant = grid.variants.emplace_back(Variant{.source = std::move(source)});
      if (by_scenario)
        variant.labels.push_back(scenario_label(variant.source, scenario, &scenario - scenarios.data()));
      if (by_device) variant.labels.push_back(device);
    };
    if (is_lone_model) add("CPU alone", model_on_the_cpu(options, scenario));
    if (mixes.empty()) add("", options.source(scenario));
    for (const std::string& mix : mixes) add(mix, model_on_mix(options, scenario, mix, mixes));
  }
  return grid;
}

// Returns one variant for each scenario and phone. If they are all models, there is one for each of the
// phone's units.
Grid grid_of_phones(const ScenarioOptions& options, const std::vector<std::string>& scenarios) {
  const bool by_unit = std::ranges::all_of(scenarios, ScenarioOptions::is_model);
  const bool by_scenario = scenarios.size() > 1;
  Grid grid{.axes = {std::string(kPhoneAxis)}};
  if (by_scenario) grid.axes.emplace_back("scenario");
  if (by_unit) grid.axes.emplace_back(kUnitAxis);
  for (const std::string& phone : options.phones()) {
    for (std::size_t at = 0; at < scenarios.size(); ++at) {
      Variant variant{{phone}, options.source_on_phone(scenarios[at], phone)};
      if (by_scenario) variant.labels.push_back(scenario_label(variant.source, scenarios[at], at));
      if (by_unit) {
        grid.add_units(variant, phone);
      } else {
        grid.variants.push_back(std::move(variant));
      }
    }
  }
  return grid;
}

int compare_main(CommandLine& line) {
  ScenarioOptions options(line);
  std::vector<std::string> variations;
  line.option("vary", "KEY=A,B,C", "Run once for each value of a key; repeat to try all combinations",
              variations);
  std::optional<std::string> precisions;
  line.option("precision", "A,B,C", "Time a float model at each of these precisions, such as float16,int8",
              precisions);
  ThreadsOption parallel(line);
  ComparisonReport comparison;
  ResultFiles files(line);
  files.add_option("json", "Write the table as JSON; - means standard output, instead of the summary",
                   [&](std::ostream& out) { write_json(comparison, out); });
  files.add_option("csv", "Write the table as CSV", [&](std::ostream& out) { write_csv(comparison, out); });
  files.add_option("junit", "Write JUnit XML with a test case for each expectation of each row",
                   [&](std::ostream& out) { write_junit(comparison, out); });
  files.add_option("html", "Write the table as an HTML page with bar charts",
                   [&](std::ostream& out) { write_html(comparison, out); });

  const std::vector<std::string> scenarios = line.parse();
  if (scenarios.empty()) line.fail("no scenario is given");
  const bool on_phones = !options.phones().empty();
  if (on_phones && !options.mixes().empty())
    line.fail("--phone and --device cannot be compared together",
              "Add the device to a phone file of your own.");
  if (precisions && !std::ranges::all_of(scenarios, ScenarioOptions::is_model)) {
    line.fail("--precision applies to a model file or builtin:NAME, not to a scenario",
              "Use --vary models.NAME.precision=A,B.");
  }
  Grid grid =
      on_phones ? grid_of_phones(options, scenarios) : grid_of(options, scenarios, !variations.empty());
  if (precisions) grid.vary("models.model.precision=" + *precisions);
  for (const std::string& variation : variations) grid.vary(variation);
  if (grid.axes.empty())
    line.fail("there is nothing to compare it with", "Add another scenario, or --vary KEY=A,B.");
  files.open();

  ProgressLine progress(grid.variants.size(), "runs");
  comparison = compare(grid, {parallel.threads(), [&](std::size_t finished) { progress.update(finished); }});
  progress.clear();
  files.finish(summarize(comparison, style_for(Channel::kOutput)));
  return std::ranges::all_of(comparison.rows, &ComparisonRow::passed) ? kExitPassed : kExitFailed;
}

}  // namespace

constexpr Subcommand kCompareCommand = {
    .name = "compare",
    .usage = "SCENARIO... [OPTION...]",
    .summary = "Run scenarios, settings, devices or phones side by side",
    .details = R"(
All runs use the same seed. A model file or builtin:NAME runs on each --device in turn, where A+B
is a phone with both devices. Without --device, it runs on the CPU and on every simple profile.
--phone takes a list here, or `all`, and a model then runs on each unit of each phone.

  nnemu compare model.onnx --phone all --precision float16,int8 --html phones.html
  nnemu compare before.yaml after.yaml --csv table.csv
  nnemu compare scenario.yaml --vary devices.npu.slots=1,2 --vary 'workload.app.devices=[npu],[gpu]'
  nnemu compare model.tflite --device phone-gpu --device edge-npu --device phone-gpu+edge-npu
)",
    .run = compare_main,
};

}  // namespace nnemu::cli
