#pragma once

#include "emulator/scenario/load.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// --seed, --set and --device, which every command that takes a scenario shares.
class ScenarioOptions {
 public:
  explicit ScenarioOptions(CommandLine& line);

  // After parsing. `argument` is a scenario, a .tflite file or builtin:NAME.
  ScenarioSource source(const std::string& argument) const { return source(argument, profiles_); }
  // The same with other profiles than those of --device.
  ScenarioSource source(const std::string& argument, const std::vector<std::string>& profiles) const;

  const std::vector<std::string>& profiles() const { return profiles_; }
  static bool is_model(const std::string& argument);

 private:
  const CommandLine& line_;
  std::optional<std::uint64_t> seed_;
  std::vector<std::string> assignments_;
  std::vector<std::string> profiles_;
};

}  // namespace nnemu::cli
