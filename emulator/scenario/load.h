#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/scenario/scenario.h"

// Loads scenarios from YAML. Every function here throws InputError for invalid input.
namespace nnemu {

// One `--set` option, such as `devices.npu.slots=2`. The key selects list entries by name or by position, and
// the value is YAML.
struct Override {
  std::string key;
  std::string value;
  // Messages name this option, such as "--phone pixel-3", if the user did not write a `--set`.
  std::string option;
};
Override parse_override(std::string_view assignment);

// The text of a scenario, before it is parsed and validated.
struct ScenarioSource {
  std::string text;
  std::string file;              // Names the source in messages.
  std::filesystem::path folder;  // Relative paths in the scenario are resolved against this folder.
  std::vector<Override> overrides;
  // If true, messages give line numbers. It is false for generated text, whose line numbers would mean
  // nothing to the user.
  bool has_lines = true;

  static ScenarioSource from_file(const std::filesystem::path& file);
  // Generates a scenario with one stream that runs `model` (a file, or "builtin:NAME") on one device for each
  // profile. The stream is named `app`, the model is named `model`, and each device is named after its
  // profile.
  static ScenarioSource from_model(const std::string& model, const std::vector<std::string>& profiles);
};

// Caches models and inputs, so that variants of a scenario read each file only once. It is not thread-safe.
class ModelCache;
std::shared_ptr<ModelCache> make_model_cache();

Scenario load_scenario(const ScenarioSource& source, ModelCache* cache = nullptr);

// Returns the source with its overrides applied, as YAML. Relative paths are rewritten for a file saved in
// `folder`.
std::string to_yaml(const ScenarioSource& source, const std::filesystem::path& folder);

// Returns the JSON Schema of scenario files, which editors use for completion and validation.
std::string scenario_schema();

}  // namespace nnemu
