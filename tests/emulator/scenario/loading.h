#pragma once

#include <gmock/gmock.h>

#include "emulator/scenario/load.h"

namespace nnemu::test {

// The first line of a scenario. It defines a model `m` that adds its input to itself.
inline const std::string kOneModel =
    "models: {m: {inputs: {x: {type: float32, shape: [1, 4]}}, operations: [{op: ADD, inputs: [x, x, 0], "
    "outputs: y}], outputs: y}}\n";

inline Scenario load(std::string text, std::vector<Override> overrides = {},
                     std::filesystem::path folder = {}) {
  return load_scenario({std::move(text), "s.yaml", std::move(folder), std::move(overrides)});
}

inline DeviceSpec load_device(const std::string& keys) {
  return load("devices: [{name: d, " + keys + "}]").devices.at(0);
}

inline StreamSpec load_stream(const std::string& keys) {
  return load(kOneModel + "devices: [{name: d}]\nworkload: [{" + keys + "}]").workload.at(0);
}

// Returns the whole error message, or "accepted" if the scenario loads.
inline std::string refusal(std::string text, std::vector<Override> overrides = {},
                           std::filesystem::path folder = {}) {
  try {
    load(std::move(text), std::move(overrides), std::move(folder));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

struct Refused {
  std::string text;
  int line;
  std::string words;
};

inline void expect_refused(const std::vector<Refused>& cases) {
  for (const auto& [text, line, words] : cases) {
    const std::string place = line > 0 ? "s.yaml:" + std::to_string(line) + ":" : "s.yaml:";
    EXPECT_THAT(refusal(text), testing::AllOf(testing::StartsWith(place), testing::HasSubstr(words)))
        << text.substr(0, 300);
  }
}

}  // namespace nnemu::test
