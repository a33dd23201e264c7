#pragma once

#include <gmock/gmock.h>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"

namespace nnemu::test {

// With one model, an ADD, which takes 1 ms on `npu` and 5 ms on the CPU.
inline Scenario adding_scenario(const std::string& rest, std::vector<Override> overrides = {}) {
  const std::string start = R"(
cpu: {latency: {operations: {ADD: 5ms}}}
devices: [{name: npu, latency: {operations: {ADD: 1ms}}}]
models: {m: {inputs: {x: {type: float32, shape: [4]}}, operations: [{op: ADD, inputs: [x, x, 0], outputs: y}], outputs: y}}
)";
  return load_scenario({start + rest, "s.yaml", {}, std::move(overrides)});
}

inline Report report_on(const std::string& rest, std::vector<Override> overrides = {}) {
  return record_run(adding_scenario(rest, std::move(overrides)));
}

}  // namespace nnemu::test
