#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"

namespace nnemu::test {

// The model `m` reads and writes 1 MB in all. It takes 40 ms on the CPU, 10 ms on `npu` and 20 ms on `gpu`.
inline ScenarioSource small_phone(const std::string& rest, std::vector<Override> overrides = {}) {
  const std::string start = R"(
values: never
cpu: {latency: {memory: 25 MB/s, compute: 1000 PFLOPS}, power: {active: 3 W, idle: 0 W}}
devices:
  - {name: npu, access: direct, latency: {memory: 100 MB/s, compute: 1000 PFLOPS}, power: {active: 4 W, idle: 0 W}}
  - {name: gpu, access: direct, latency: {memory: 50 MB/s, compute: 1000 PFLOPS}, power: {active: 2 W, idle: 0 W}}
models:
  m: {inputs: {x: {type: float32, shape: [125000]}}, operations: [{op: RELU, inputs: [x], outputs: y}], outputs: y}
)";
  return {start + rest, "s.yaml", {}, std::move(overrides)};
}

inline Report run_small_phone(const std::string& rest, std::vector<Override> overrides = {}) {
  return record_run(load_scenario(small_phone(rest, std::move(overrides))));
}

inline double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace nnemu::test
