#include "emulator/scenario/load.h"

#include <algorithm>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/document/emit.h"
#include "emulator/scenario/document/override.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/models/model_library.h"
#include "emulator/scenario/phones.h"
#include "emulator/scenario/profiles.h"
#include "emulator/scenario/sections/phone.h"
#include "emulator/scenario/sections/stream.h"
#include "emulator/scenario/sections/top_level.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/value_schema.h"
#include "emulator/scenario/variants.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr int kDefaultModelExecutions = 100;

// Returns true if the scalar that `keys` leads to is the path of a file or folder.
bool is_path(std::span<const std::string_view> keys, const reader::Node& scalar) {
  const auto at = [&](std::size_t index, std::string_view word) {
    return index < keys.size() && equal_ignoring_case(keys[index], word);
  };
  const auto ends_with = [&](std::string_view word) { return at(keys.size() - 1, word); };
  if (at(0, "phone")) return find_builtin_phone(scalar.text) == nullptr;
  if (at(0, "models")) return ends_with("file");
  if (at(0, "devices") || at(0, "cpu")) return ends_with("profile") && !find_builtin_profile(scalar.text);
  // The depth of `inputs` varies, because it may belong to a stage, and a list of one entry needs no
  // brackets.
  const auto is_inputs = [](std::string_view key) { return equal_ignoring_case(key, "inputs"); };
  if (at(0, "workload"))
    return std::ranges::any_of(keys, is_inputs) && !reader::parse_number(scalar.text) &&
           !reader::parse_flag(scalar.text);
  return at(0, "cache_directory");
}

reader::SharedNode with_short_forms_spelled_out(const reader::SharedNode& document) {
  return reader::with_stages_spelled_out(reader::with_models_spelled_out(document));
}

// Returns the scalar's path relative to `folder`. An absolute path is left as it is.
std::string path_from(const std::filesystem::path& folder, const reader::Node& scalar) {
  if (std::filesystem::path(scalar.text).is_absolute()) return scalar.text;
  std::error_code error;
  const auto absolute = [&](const std::filesystem::path& path) {
    // The "." is there because absolute() fails on an empty path.
    return std::filesystem::absolute("." / path, error);
  };
  const std::filesystem::path relative =
      std::filesystem::proximate(absolute(scalar.as_path()), absolute(folder), error);
  return (error ? absolute(scalar.as_path()) : relative).string();
}

}  // namespace

Override parse_override(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError({"--set " + printable(assignment)}, "there is no '='",
                     "Write KEY=VALUE, as in devices.npu.slots=2.");
  }
  return {std::string(reader::trimmed(assignment.substr(0, equals))),
          std::string(reader::trimmed(assignment.substr(equals + 1)))};
}

ScenarioSource ScenarioSource::from_file(const std::filesystem::path& file) {
  const MappedFile mapped(file, "scenario", reader::kMaxDocumentBytes);
  if (reader::trimmed(mapped.text()).empty()) {
    throw InputError({printable(file.string())}, "the scenario is empty",
                     "Check that it was saved. For a scenario with only the CPU, write devices: [].");
  }
  return {std::string(mapped.text()), file.string(), file.parent_path()};
}

ScenarioSource ScenarioSource::from_model(const std::string& model,
                                          const std::vector<std::string>& profiles) {
  const bool builtin = to_lower(model).starts_with(reader::kBuiltinPrefix);
  const std::string name =
      builtin ? model.substr(reader::kBuiltinPrefix.size()) : std::filesystem::path(model).stem().string();
  std::string text = fmt::format("name: {}\n", yaml_string(name));
  if (!profiles.empty()) text += "devices:\n";
  for (const std::string& profile : profiles)
    text += fmt::format("  - {{profile: {}}}\n", yaml_string(profile));
  text += fmt::format("models:\n  model: {}\n", yaml_string(model));
  text += fmt::format("workload:\n  - {{name: app, model: model, count: {}}}\n", kDefaultModelExecutions);
  return {.text = std::move(text), .file = model, .has_lines = false};
}

reader::SharedNode document_of(const ScenarioSource& source, ModelCache* cache) {
  const auto parse = [&] {
    return with_short_forms_spelled_out(
        reader::parse_document(source.text, {printable(source.file), source.folder, source.has_lines}));
  };
  // The cache key is the source's four fields, separated by NUL characters.
  const auto identity = [&] {
    return fmt::format("{1}{0}{2}{0}{3}{0}{4}", '\0', source.file, source.folder.string(), source.has_lines,
                       source.text);
  };
  reader::SharedNode document = cache ? cache->document(identity(), parse) : parse();
  // The phone is chosen first, because the other overrides may name its devices.
  const auto chooses_phone = [](const Override& change) { return equal_ignoring_case(change.key, "phone"); };
  for (const Override& change : source.overrides) {
    if (chooses_phone(change))
      document = reader::with_override(document, change.key, change.value, change.option);
  }
  const std::vector<reader::SharedNode> phone_files = reader::phone_files_of(*document);
  document = reader::with_phone_devices_listed(document, phone_files);
  for (const Override& change : source.overrides) {
    if (chooses_phone(change)) continue;
    document = with_short_forms_spelled_out(
        reader::with_override(document, change.key, change.value, change.option));
    document = reader::with_phone_devices_listed(document, phone_files);
  }
  return document;
}

std::shared_ptr<ModelCache> make_model_cache() { return std::make_shared<ModelCache>(); }

Scenario load_document(const reader::Node& document, const std::string& file, ModelCache& cache) {
  Scenario scenario = reader::ScenarioSection::read(document, cache);
  scenario.file = file;
  if (scenario.name.empty()) scenario.name = std::filesystem::path(file).stem().string();
  return scenario;
}

Scenario load_scenario(const ScenarioSource& source, ModelCache* cache) {
  ModelCache own_cache;
  return load_document(*document_of(source, cache), source.file, cache ? *cache : own_cache);
}

std::string to_yaml(const ScenarioSource& source, const std::filesystem::path& folder) {
  return reader::emit_document(*document_of(source),
                               [&](std::span<const std::string_view> keys, const reader::Node& scalar) {
                                 return is_path(keys, scalar) ? path_from(folder, scalar) : scalar.text;
                               });
}

std::string scenario_schema() {
  return reader::to_json_schema(reader::ScenarioSection::schema(), "nnemu scenario");
}

}  // namespace nnemu
