#pragma once

#include "emulator/scenario/load.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// A value of --device is a mix: one profile, or several as in "phone-gpu+edge-npu".
std::vector<std::string> profiles_in_mix(const std::string& mix);
// What a device is called unless its profile says otherwise.
std::string device_name_for(const std::string& profile);

// --seed, --set and --device, which every command that takes a scenario shares.
class ScenarioOptions {
 public:
  explicit ScenarioOptions(CommandLine& line);

  // After parsing. `argument` is a scenario, a .tflite file or builtin:NAME.
  ScenarioSource source(const std::string& argument) const { return source(argument, mixes_); }
  // The same with other values in place of those of --device.
  ScenarioSource source(const std::string& argument, const std::vector<std::string>& mixes) const;

  // For a program that was given no scenario: the default phone, or one with the devices of --device.
  ScenarioSource default_phone() const;

  const std::vector<std::string>& mixes() const { return mixes_; }
  bool any_given() const { return seed_ || !assignments_.empty() || !mixes_.empty(); }
  static bool is_model(const std::string& argument);

 private:
  ScenarioSource with_overrides(ScenarioSource source) const;

  const CommandLine& line_;
  std::optional<std::uint64_t> seed_;
  std::vector<std::string> assignments_;
  std::vector<std::string> mixes_;
};

}  // namespace nnemu::cli
