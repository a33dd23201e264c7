#include "tools/nnemu/scenario_options.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <map>
#include <ranges>

#include "emulator/base/text.h"
#include "emulator/host/environment.h"
#include "emulator/models/model_file.h"
#include "emulator/models/nnapi/file.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/phones.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu::cli {
namespace {

constexpr std::string_view kOtherModelFormats[] = {".ort", ".pt", ".pth", ".ptl",
                                                   ".pte", ".pb", ".h5",  ".keras"};

bool has_tflite_identifier(const std::string& path) {
  std::error_code ignored;
  // Reading would consume the contents of a pipe.
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::array<char, 8> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()).ends_with("TFL3");
}

// Gives a specific error for other model formats, which would otherwise be reported as a missing or invalid
// scenario.
void reject_other_models(const CommandLine& line, const std::string& argument) {
  if (std::ranges::count(kOtherModelFormats, to_lower(std::filesystem::path(argument).extension().string())) >
      0) {
    line.fail(in_quotes(argument) + " is not a scenario, a .tflite file or an .onnx file",
              "Convert the model to one of those formats, or run a program that uses it with nnemu exec.");
  }
  std::error_code ignored;
  if (std::ranges::count(builtin_models(), argument, &BuiltinModelEntry::name) > 0 &&
      !std::filesystem::exists(argument, ignored))
    line.fail("there is no scenario " + in_quotes(argument),
              fmt::format("For the built-in model, write builtin:{}.", argument));
}

ScenarioSource read_standard_input() {
  const std::string name = "stdin";
  std::string text(reader::kMaxDocumentBytes + 1, '\0');
  text.resize(std::cin.read(text.data(), std::ssize(text)).gcount());
  if (text.size() > reader::kMaxDocumentBytes) {
    throw InputError(
        {name}, fmt::format("the scenario is larger than the limit of {} bytes", reader::kMaxDocumentBytes),
        "Standard input takes a scenario. Give a model by its path.");
  }
  if (reader::trimmed(text).empty())
    throw InputError({name}, "the scenario is empty",
                     "Check the command that writes it, or give a file in place of -.");
  return {std::move(text), name};
}

// Leaves the text whole if it names a file, or if a part would be empty.
std::vector<std::string> split_at(const std::string& text, char separator) {
  std::error_code ignored;
  if (std::filesystem::exists(text, ignored)) return {text};
  std::vector<std::string> parts;
  for (const auto& part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return std::ranges::count(parts, "") > 0 ? std::vector{text} : parts;
}

std::vector<std::string> profiles_in_mixes(const std::vector<std::string>& mixes) {
  std::vector<std::string> profiles;
  for (const std::string& mix : mixes) std::ranges::move(profiles_in_mix(mix), std::back_inserter(profiles));
  return profiles;
}

// A device is named after its profile, so a profile that is given twice needs a second name.
ScenarioSource with_distinct_names(ScenarioSource source, const std::vector<std::string>& profiles) {
  std::map<std::string, int> uses;
  for (std::size_t at = 0; at < profiles.size(); ++at) {
    const std::string name = device_name_for(profiles[at]);
    if (const int use = ++uses[name]; use > 1)
      source.overrides.push_back(
          {fmt::format("devices.{}.name", at), yaml_string(fmt::format("{}-{}", name, use))});
  }
  return source;
}

// Adds devices to those of a phone.
ScenarioSource with_added_devices(ScenarioSource source, const std::vector<std::string>& profiles) {
  for (const std::string& profile : profiles)
    source.overrides.push_back(
        {"devices.+", fmt::format("{{profile: {}}}", yaml_string(profile)), "--device " + profile});
  return source;
}

}  // namespace

ScenarioSource scenario_named(const std::string& argument) {
  if (!ScenarioOptions::is_unnamed(argument)) return ScenarioSource::from_file(argument);
  // A pipe can be read only once, and `compare` asks for a scenario once for each row.
  static std::map<std::string, ScenarioSource> already_read;
  if (const auto found = already_read.find(argument); found != already_read.end()) return found->second;
  ScenarioSource source = argument == "-" ? read_standard_input() : ScenarioSource::from_file(argument);
  source.folder.clear();
  return already_read[argument] = std::move(source);
}

void reject_standard_input(const std::string& argument, std::string_view noun) {
  if (argument != "-") return;
  throw InputError({argument}, fmt::format("the {} cannot be read from standard input", noun),
                   "Save it to a file, and give that file's name.");
}

std::vector<std::string> profiles_in_mix(const std::string& mix) { return split_at(mix, '+'); }

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> items = split_at(list, ',');
  for (std::string& item : items) item = std::string(reader::trimmed(item));
  return items;
}

std::string device_name_for(const std::string& profile) { return std::filesystem::path(profile).stem(); }

ScenarioOptions::ScenarioOptions(CommandLine& line) : line_(line) {
  line.option("seed", "N", "Use this seed instead of the scenario's", seed_);
  line.option("set", "KEY=VALUE", "Change the scenario, as in devices.npu.slots=2; may be repeated",
              assignments_);
  line.option("device", "PROFILE",
              "A device for a model that is given instead of a scenario; may be repeated", mixes_);
  line.option("phone", "NAME", "Run on this built-in phone or phone file", phones_);
}

bool ScenarioOptions::is_model(const std::string& argument) {
  const std::string lower = to_lower(argument);
  return lower.ends_with(".tflite") || is_onnx_file(argument) || is_nnapi_file(argument) ||
         lower.starts_with("builtin:") || has_tflite_identifier(argument);
}

bool ScenarioOptions::is_unnamed(const std::string& argument) {
  return argument == "-" || argument == "/dev/stdin" || argument.starts_with("/dev/fd/") ||
         argument.starts_with("/proc/self/fd/");
}

std::vector<std::string> ScenarioOptions::phones() const {
  std::vector<std::string> phones;
  const auto add = [&](std::string_view phone) {
    if (std::ranges::count(phones, phone) == 0) phones.emplace_back(phone);
  };
  for (const std::string& list : phones_) {
    if (reader::trimmed(list).empty())
      line_.fail("--phone is empty", "`nnemu list` shows the built-in phones.");
    for (const std::string& phone : split_list(list)) {
      if (equal_ignoring_case(phone, "all")) {
        std::ranges::for_each(builtin_phone_names(), add);
      } else {
        const ProfileText* builtin = find_builtin_phone(phone);
        add(builtin != nullptr ? builtin->name : std::string_view(phone));
      }
    }
  }
  return phones;
}

std::string ScenarioOptions::only_phone() const {
  const std::vector<std::string> chosen = phones();
  if (chosen.size() > 1) line_.fail("this command takes one phone", "For several, use nnemu compare.");
  return chosen.empty() ? "" : chosen.front();
}

ScenarioSource ScenarioOptions::source(const std::string& argument,
                                       const std::vector<std::string>& mixes) const {
  return with_overrides(without_overrides(argument, mixes), only_phone());
}

ScenarioSource ScenarioOptions::source_on_phone(const std::string& argument, const std::string& phone) const {
  return with_overrides(without_overrides(argument, mixes_), phone);
}

ScenarioSource ScenarioOptions::without_overrides(const std::string& argument,
                                                  const std::vector<std::string>& mixes) const {
  const bool names_model = is_model(argument);
  if (!names_model) reject_other_models(line_, argument);
  if (!names_model && !mixes.empty()) {
    line_.fail("--device applies to a model file or builtin:NAME, not to a scenario",
               "To change a scenario's device, use --set devices.NAME.profile=PROFILE.");
  }
  const std::vector<std::string> profiles = profiles_in_mixes(mixes);
  if (!names_model) return scenario_named(argument);
  ScenarioSource source =
      ScenarioSource::from_model(argument, phones_.empty() ? profiles : std::vector<std::string>());
  return phones_.empty() ? with_distinct_names(std::move(source), profiles)
                         : with_added_devices(std::move(source), profiles);
}

ScenarioSource ScenarioOptions::default_phone() const {
  const std::vector<std::string> profiles = profiles_in_mixes(mixes_);
  if (const std::string phone = only_phone(); !phone.empty()) {
    const ScenarioSource empty{.text = "devices: []", .file = phone, .has_lines = false};
    return with_overrides(with_added_devices(empty, profiles), phone);
  }
  ScenarioSource source{
      .text = environment::kDefaultScenario, .file = "the default phone", .has_lines = false};
  std::string devices;
  for (const std::string& profile : profiles)
    devices += fmt::format("- {{profile: {}}}\n", yaml_string(profile));
  if (!devices.empty()) source.overrides.push_back({"devices", devices});
  return with_overrides(with_distinct_names(std::move(source), profiles), "");
}

ScenarioSource ScenarioOptions::with_overrides(ScenarioSource source, const std::string& phone) const {
  if (!phone.empty()) source.overrides.push_back({"phone", yaml_string(phone), "--phone " + phone});
  for (const std::string& assignment : assignments_) source.overrides.push_back(parse_override(assignment));
  if (seed_) source.overrides.push_back({"seed", std::to_string(*seed_), fmt::format("--seed {}", *seed_)});
  return source;
}

}  // namespace nnemu::cli
