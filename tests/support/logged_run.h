#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "emulator/scenario/load.h"
#include "emulator/world/world.h"

// Runs scenario text and keeps its events. For test programs that link the emulator.
namespace nnemu::test {

// Every scenario here has these. `add` and `mul` are 1,000 units of work, on 4,000 bytes in and 4,000 out.
// `pair` is an ADD and then a TANH of that size. `bias` is 4 units, with 16 bytes each in, out and constant.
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

inline double in_ms(Duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }
inline double in_ms(Time time) { return in_ms(time.time_since_epoch()); }

struct EventLog final : EventReader {
  struct Incident {
    DeviceIncident::Kind kind;
    double ms;
    std::string detail;
  };

  void step_ran(const StepRan& event) override { steps.push_back(event); }
  void execution_ended(const ExecutionEnded& event) override { executions.push_back(event); }
  void run_ended(const RunEnded& event) override { end = event; }
  void compilation_ended(const CompilationEnded& event) override {
    compile_ms.push_back(in_ms(event.ended - event.began));
  }
  void call_ended(const CallEnded& event) override {
    calls.push_back(event);
    calls.back().reason = {};
  }
  void fault_fired(const FaultFired& event) override {
    fired.push_back(position(event.fault));
    matches.emplace_back(event.match);
  }
  void device_incident(const DeviceIncident& event) override {
    incidents.push_back({event.kind, in_ms(event.time), std::string(event.detail)});
  }

  // These three are in the order that executions ended.
  std::vector<double> latencies_ms() const {
    std::vector<double> latencies;
    for (const ExecutionEnded& ended : executions) latencies.push_back(in_ms(ended.ended - ended.arrived));
    return latencies;
  }
  // "ok", "wrong", "fallback", or the result code of a failure.
  std::vector<std::string> results() const {
    std::vector<std::string> words;
    for (const ExecutionEnded& ended : executions) {
      const bool rescued = ended.outcome == Outcome::kOk && ended.fell_back;
      words.emplace_back(!ended.status.ok() ? name_of(ended.status.code())
                         : rescued          ? "fallback"
                                            : name_of(ended.outcome));
    }
    return words;
  }
  std::vector<std::size_t> clients() const {
    std::vector<std::size_t> order;
    for (const ExecutionEnded& ended : executions) order.push_back(position(ended.origin.client));
    return order;
  }

  // How the first device answered calls of one kind.
  std::vector<std::string> answers(Call call) const {
    std::vector<std::string> statuses;
    for (const CallEnded& ended : calls) {
      if (ended.call == call && position(ended.device) == 0) statuses.emplace_back(name_of(ended.status));
    }
    return statuses;
  }
  std::vector<std::string> incident_kinds() const {
    std::vector<std::string> kinds;
    for (const Incident& incident : incidents) kinds.emplace_back(name_of(incident.kind));
    return kinds;
  }
  std::uint64_t stuck() const {
    std::uint64_t count = 0;
    for (const Unfinished& unfinished : end.stuck) count += unfinished.executions;
    return count;
  }

  std::vector<StepRan> steps;
  std::vector<ExecutionEnded> executions;
  std::vector<double> compile_ms;
  std::vector<CallEnded> calls;
  std::vector<std::size_t> fired;
  std::vector<std::string> matches;
  std::vector<Incident> incidents;
  RunEnded end;
};

inline EventLog run_logged(Scenario scenario) {
  EventLog log;
  run_scenario(std::move(scenario), {.readers = {&log}});
  return log;
}

inline EventLog run_logged(const std::string& text) { return run_logged(scenario_from(text)); }

using Ms = std::vector<double>;
using Words = std::vector<std::string>;

}  // namespace nnemu::test
