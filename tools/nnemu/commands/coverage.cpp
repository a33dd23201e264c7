#include "emulator/analysis/coverage/coverage.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

const DeviceSpec& device_to_cover(const CommandLine& line, const Scenario& scenario,
                                  const std::optional<std::string>& name) {
  if (scenario.devices.empty())
    line.fail("there is no device besides the CPU", "Choose a phone or a scenario with one.");
  if (!name && scenario.devices.size() == 1) return scenario.devices.front();
  std::vector<std::string_view> known;
  for (const DeviceSpec& device : scenario.devices) {
    if (name && equal_ignoring_case(device.name, *name)) return device;
    known.push_back(device.name);
  }
  if (!name)
    line.fail("there are several devices", fmt::format("Add --device with one of: {}.", listing(known)));
  if (equal_ignoring_case(*name, "cpu"))
    line.fail("the CPU runs every model", fmt::format("Choose one of: {}.", listing(known)));
  line.fail("there is no device " + in_quotes(*name), suggest(*name, known));
}

void report_unreadable(const CoverageReport& coverage) {
  for (const UnreadableModel& model : coverage.unreadable) {
    const bool needs_keys = model.remedy.find("input_shapes") != std::string::npos ||
                            model.remedy.find("signature") != std::string::npos;
    print(fmt::format("{}: {}\n  {}{}\n", printable(model.model), printable(model.problem),
                      printable(model.remedy),
                      needs_keys ? " Write that in the file's entry in the `models` of --scenario." : ""),
          Channel::kError);
  }
}

int coverage_main(CommandLine& line) {
  std::optional<std::string> device_name;
  std::optional<std::string> scenario_file;
  std::optional<std::string> phone;
  std::vector<std::string> assignments;
  line.option("device", "DEVICE", "A profile, or the name of a device of --scenario or --phone", device_name);
  line.option("scenario", "FILE", "Take the device from this scenario, and its models if none are given",
              scenario_file);
  line.option("phone", "NAME", "Take the device from this phone", phone);
  line.option("set", "KEY=VALUE", "Change the device, as in devices.0.supports.also=[TANH]; may be repeated",
              assignments);
  ThreadsOption parallel(line);
  CoverageReport coverage;
  ResultFiles files(line);
  files.add_option("json", "Write the full result; - means standard output, instead of the summary",
                   [&](std::ostream& out) { write_json(coverage, out); });
  files.add_option("csv", "Write a row for each model", [&](std::ostream& out) { write_csv(coverage, out); });

  const std::vector<std::string> arguments = line.parse();
  for (const std::string& argument : arguments) {
    if (const std::string name = to_lower(argument);
        name == "-" || name.ends_with(".yaml") || name.ends_with(".yml"))
      line.fail(in_quotes(argument) + " is not a model",
                "Give a scenario with --scenario, and a profile with --device.");
  }
  const bool names_profile = !scenario_file && !phone;
  if (names_profile && !device_name) line.fail("no device is given");

  ScenarioSource source = scenario_file
                              ? scenario_named(*scenario_file)
                              : ScenarioSource{.text = "{}", .file = "nnemu coverage", .has_lines = false};
  if (names_profile) source.text = fmt::format("devices: [{{profile: {}}}]", yaml_string(*device_name));
  if (phone) source.overrides.push_back({"phone", yaml_string(*phone), "--phone " + *phone});
  // Nothing is computed, so models with custom operators or without their weights are welcome.
  source.overrides.push_back({"values", "never"});
  for (const std::string& assignment : assignments) source.overrides.push_back(parse_override(assignment));
  const Scenario scenario = load_scenario(source);
  const DeviceSpec& device = device_to_cover(line, scenario, names_profile ? std::nullopt : device_name);

  const std::vector<ZooModel> zoo = list_zoo(arguments, scenario);
  if (zoo.empty()) line.fail("no model is given");
  files.open();
  ProgressLine progress(zoo.size(), "models");
  coverage = measure_coverage(zoo, device,
                              {parallel.threads(), [&](std::size_t finished) { progress.update(finished); }});
  progress.clear();
  report_unreadable(coverage);
  if (coverage.models.empty()) return kExitBadInput;
  files.finish(summarize(coverage, style_for(Channel::kOutput)));
  return coverage.unreadable.empty() ? kExitPassed : kExitFailed;
}

}  // namespace

constexpr Subcommand kCoverageCommand = {
    .name = "coverage",
    .usage = "MODEL... --device DEVICE [OPTION...]",
    .summary = "Count the models that run wholly on a device, and find what to add next",
    .details = R"(
MODEL is a .tflite or .onnx file, a folder of them, or builtin:NAME. The result gives the best sets
of 1 to 5 operators to add, and the best sets if limits may be lifted too. A file that cannot be read
is reported and left out of the counts, and the exit status is then 1.

  nnemu coverage zoo/ --device edge-npu
  nnemu coverage zoo/ --phone galaxy-s24 --device npu --csv models.csv
  nnemu coverage zoo/ --scenario chip.yaml --device dsp --json coverage.json
)",
    .run = coverage_main,
};

}  // namespace nnemu::cli
