#pragma once

#include <string>
#include <vector>

#include "emulator/simulation/events.h"

namespace nnemu::test {

inline double in_ms(Duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); }
inline double in_ms(Time time) { return in_ms(time.time_since_epoch()); }

// Records the events that tests inspect. It holds nothing that would keep a device's objects alive.
struct EventLog final : EventReader {
  struct Incident {
    DeviceIncident::Kind kind;
    double ms;
    std::string detail;
  };

  void subscribe(EventSource& events) override {
    events.subscribe<&EventLog::step_ran, &EventLog::execution_ended, &EventLog::values_mismatched,
                     &EventLog::fell_back, &EventLog::run_ended, &EventLog::compilation_ended,
                     &EventLog::call_ended, &EventLog::fault_fired, &EventLog::device_incident>(*this);
  }

  void step_ran(const StepRan& event) { steps.push_back(event); }
  void execution_ended(const ExecutionEnded& event) { executions.push_back(event); }
  void values_mismatched(const ValuesMismatched& event) { mismatches.push_back(event); }
  void fell_back(const FellBack& event) { fallbacks.emplace_back(event.whole_model ? "full" : "partial"); }
  void run_ended(const RunEnded& event) { end = event; }
  void compilation_ended(const CompilationEnded& event) {
    compile_ms.push_back(in_ms(event.ended - event.began));
  }
  void call_ended(const CallEnded& event) {
    calls.push_back(event);
    calls.back().reason = {};
  }
  void fault_fired(const FaultFired& event) {
    fired.push_back(position(event.fault));
    matches.emplace_back(event.match);
  }
  void device_incident(const DeviceIncident& event) {
    incidents.push_back({event.kind, in_ms(event.time), std::string(event.detail)});
  }

  // The next three functions list executions in the order that they ended.
  std::vector<double> latencies_ms() const {
    std::vector<double> latencies;
    for (const ExecutionEnded& ended : executions) latencies.push_back(in_ms(ended.ended - ended.arrived));
    return latencies;
  }
  // Returns "ok", "wrong", "fallback" or a failure's result code for each execution.
  std::vector<std::string> results() const {
    std::vector<std::string> words;
    for (const ExecutionEnded& ended : executions) {
      const bool ok_on_cpu = ended.outcome == Outcome::kOk && ended.fell_back;
      words.emplace_back(!ended.status.ok() ? name_of(ended.status.code())
                         : ok_on_cpu        ? "fallback"
                                            : name_of(ended.outcome));
    }
    return words;
  }
  std::vector<std::size_t> clients() const {
    std::vector<std::size_t> order;
    for (const ExecutionEnded& ended : executions) order.push_back(position(ended.origin.client));
    return order;
  }

  // Returns the statuses with which the first device answered calls of one kind.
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
  std::vector<ValuesMismatched> mismatches;
  std::vector<std::string> fallbacks;
  std::vector<double> compile_ms;
  std::vector<CallEnded> calls;
  std::vector<std::size_t> fired;
  std::vector<std::string> matches;
  std::vector<Incident> incidents;
  RunEnded end;
};

}  // namespace nnemu::test
