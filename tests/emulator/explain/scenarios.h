#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "emulator/analysis/explain/explain.h"

namespace nnemu::test {

// On the CPU each operation takes 1 ms. The NPU takes 100 us for each, and 2 ms for a call.
inline constexpr const char* kChain = R"(
cpu: {latency: {operations: {RELU: 1ms, TANH: 1ms, ABS: 1ms}}}
devices:
  - name: npu
    latency: {prepare: 10ms, prepare_from_cache: 1ms, dispatch: 2ms, operations: {RELU: 100us, TANH: 100us, ABS: 100us}}
models:
  chain:
    inputs: {x: {type: float32, shape: [1, 250]}}
    operations:
      - {op: RELU, inputs: [x], outputs: [a]}
      - {op: TANH, inputs: [a], outputs: [b]}
      - {op: RELU, inputs: [b], outputs: [c]}
      - {op: ABS, inputs: [c], outputs: [d]}
      - {op: RELU, inputs: [d], outputs: [y]}
    outputs: [y]
workload:
  - {name: app, count: 100}
)";

inline ScenarioSource source_with(const std::string& text, const std::vector<std::string>& assignments = {}) {
  ScenarioSource source{.text = text, .file = "test.yaml"};
  for (const std::string& assignment : assignments) source.overrides.push_back(parse_override(assignment));
  return source;
}

inline StreamExplanation explain_chain(const std::vector<std::string>& assignments = {}) {
  return explain(source_with(kChain, assignments)).streams.at(0);
}

// Returns the best suggestion of that kind.
inline const Suggestion& suggestion_of(const StreamExplanation& stream, Suggestion::Kind kind) {
  const auto found = std::ranges::find(stream.suggestions, kind, &Suggestion::kind);
  return stream.suggestions.at(found - stream.suggestions.begin());
}

}  // namespace nnemu::test
