#include "tools/nnemu/scenario_options.h"

#include "emulator/input/text.h"

namespace nnemu::cli {

ScenarioOptions::ScenarioOptions(CommandLine& line) : line_(line) {
  line.option("seed", "N", "Use this seed in place of the scenario's", seed_);
  line.option("set", "KEY=VALUE", "Change the scenario, as in devices.npu.slots=2; may be repeated",
              assignments_);
  line.option("device", "PROFILE",
              "With a model in place of a scenario: a device to run it on; may be repeated", profiles_);
}

bool ScenarioOptions::is_model(const std::string& argument) {
  const std::string lower = to_lower(argument);
  return lower.ends_with(".tflite") || lower.starts_with("builtin:");
}

ScenarioSource ScenarioOptions::source(const std::string& argument,
                                       const std::vector<std::string>& profiles) const {
  if (!is_model(argument) && !profiles.empty()) {
    line_.fail("--device goes with a .tflite file or builtin:NAME, not with a scenario",
               "To change a scenario's device, use --set devices.NAME.profile=PROFILE.");
  }
  ScenarioSource source = is_model(argument) ? ScenarioSource::from_model(argument, profiles)
                                             : ScenarioSource::from_file(argument);
  for (const std::string& assignment : assignments_) source.overrides.push_back(parse_override(assignment));
  if (seed_) source.overrides.push_back({"seed", std::to_string(*seed_)});
  return source;
}

}  // namespace nnemu::cli
