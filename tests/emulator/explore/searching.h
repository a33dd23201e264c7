#pragma once

#include <sstream>
#include <string>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/search.h"

namespace nnemu::explore {

// Describes an NPU that takes 1 ms for the model `add`, and a CPU that takes 10 ms.
inline ScenarioSource phone_with(const std::string& rest) {
  return {R"(
cpu: {latency: {operations: {ADD: 10ms}}}
devices: [{name: npu, latency: {prepare: 1ms, operations: {ADD: 1ms}}}]
models:
  add: &add
    inputs: {x: {type: float32, shape: [4]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
  spare: *add
)" + rest,
          "phone.yaml"};
}

inline Settings inventing(std::vector<EffectKind> effects, std::uint64_t runs = 60) {
  return {.runs = runs, .generation = FaultGeneration{std::move(effects)}};
}

inline std::string json_of(const Exploration& exploration) {
  std::ostringstream out;
  write_json(exploration, out);
  return out.str();
}

}  // namespace nnemu::explore
