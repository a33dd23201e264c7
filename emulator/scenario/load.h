#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/scenario/scenario.h"

// Every function throws InputError for bad input.
namespace nnemu {

// `--set devices.npu.slots=2`. Entries of a list are picked by name or by position, and the value is YAML.
struct Override {
  std::string key;
  std::string value;
};
Override parse_override(std::string_view assignment);

// A scenario as text, before it is checked.
struct ScenarioSource {
  std::string text;
  std::string file;              // For messages.
  std::filesystem::path folder;  // Where relative paths start.
  std::vector<Override> overrides;
  bool has_lines = true;  // False for text that the user did not write, and so cannot look up.

  static ScenarioSource from_file(const std::filesystem::path& file);
  // One stream of a model (a .tflite file, or "builtin:NAME") on devices made from the given profiles.
  // The stream is called `app`, the model `model`, and each device after its profile.
  static ScenarioSource from_model(const std::string& model, const std::vector<std::string>& profiles);
};

// Remembers models and inputs, so that variants of a scenario read each once. One thread at a time.
class ModelCache;
std::shared_ptr<ModelCache> make_model_cache();

Scenario load_scenario(const ScenarioSource& source, ModelCache* cache = nullptr);

// The source with its overrides applied, as a YAML file that means the same when it stands in `folder`.
std::string to_yaml(const ScenarioSource& source, const std::filesystem::path& folder);

// The JSON Schema of scenario files, for editors.
std::string scenario_schema();

}  // namespace nnemu
