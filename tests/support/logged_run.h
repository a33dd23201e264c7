#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "emulator/scenario/load.h"
#include "emulator/simulation/world.h"
#include "tests/support/event_log.h"

// Runs scenario text and records its events. The test program must link the emulator.
namespace nnemu::test {

// These models are added to every scenario. `add` and `mul` do 1,000 units of work, with 4,000 bytes in and
// 4,000 out. `pair` is an ADD and then a TANH of that size. `bias` does 4 units, with 16 bytes each of input,
// output and constants.
inline constexpr const char* kTestModels = R"(
models:
  add:
    inputs: {x: {type: float32, shape: [1, 1000]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
  mul:
    inputs: {x: {type: float32, shape: [1, 1000]}}
    operations: [{op: MUL, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
  pair:
    inputs: {x: {type: float32, shape: [1, 1000]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}, {op: TANH, inputs: [y], outputs: [z]}]
    outputs: [z]
  bias:
    inputs: {x: {type: float32, shape: [1, 4]}}
    constants: {w: {type: float32, shape: [4], values: [1, 2, 3, 4]}}
    operations: [{op: ADD, inputs: [x, w, 0], outputs: [y]}]
    outputs: [y]
)";

inline Scenario scenario_from(const std::string& text) {
  return load_scenario({text + kTestModels, "test.yaml"});
}

inline EventLog run_logged(Scenario scenario) {
  EventLog log;
  run_scenario(std::move(scenario), {.readers = {&log}});
  return log;
}

inline EventLog run_logged(const std::string& text) { return run_logged(scenario_from(text)); }

using Ms = std::vector<double>;
using Words = std::vector<std::string>;

}  // namespace nnemu::test
