#include "emulator/analysis/explore/trial/invariants.h"

#include <fmt/core.h>

#include <algorithm>

namespace nnemu::explore {
namespace {

constexpr std::string_view kNotOnce = "an execution did not end exactly once";
constexpr std::string_view kUnexplainedHang = "work is stuck, though no hang explains it";
constexpr std::string_view kBackwards = "time ran backwards";
constexpr std::string_view kLeak = "a device still holds objects at the end";
constexpr std::string_view kWrongValues = "a success has wrong values, though nothing altered them";

}  // namespace

void Invariants::add_violation(std::string_view name, std::string detail) {
  if (std::ranges::find(violations_, name, &Symptom::name) != violations_.end()) return;
  violations_.push_back(
      {.kind = Symptom::Kind::kInvariant, .name = std::string(name), .detail = std::move(detail)});
}

std::string Invariants::describe(const Origin& origin) const {
  return fmt::format("execution {} of {}", origin.execution,
                     scenario_.workload[position(origin.client)].name);
}

void Invariants::advance(std::string_view what, Time began, Time ended) {
  now_ = std::max(now_, began);
  if (ended < now_)
    add_violation(kBackwards, fmt::format("{} came {} too early", what, to_string(now_ - ended)));
  now_ = ended;
}

void Invariants::touch(const Origin& origin) {
  if (position(origin.client) < streams_.size())
    streams_[position(origin.client)].touched.insert(origin.execution);
}

void Invariants::subscribe(EventSource& events) {
  events.subscribe<&Invariants::call_ended, &Invariants::compilation_ended, &Invariants::fell_back,
                   &Invariants::step_ran, &Invariants::fault_fired, &Invariants::device_incident,
                   &Invariants::execution_ended, &Invariants::run_ended>(*this);
}

void Invariants::call_ended(const CallEnded& event) {
  advance("the end of a call", event.began, event.ended);
}

void Invariants::compilation_ended(const CompilationEnded& event) {
  advance("the end of a compilation", event.began, event.ended);
  if (event.translation_may_differ) streams_.at(position(event.client)).is_translated_inexactly = true;
}

void Invariants::fell_back(const FellBack& event) { advance("a fallback", event.time, event.time); }

void Invariants::step_ran(const StepRan& event) {
  if (event.alters_values) touch(event.origin);
  const auto is_negative = [&](const StepPhase& phase) {
    return event.phases.*phase.length < Duration::zero();
  };
  if (std::ranges::any_of(kStepPhases, is_negative))
    add_violation(kBackwards, fmt::format("a part of a step on {} took a negative time",
                                          scenario_.device(event.device).name));
}

void Invariants::fault_fired(const FaultFired& event) {
  advance("a fault", event.time, event.time);
  const FaultSpec& fault = scenario_.faults[event.fault];
  const bool is_watched =
      (fault.call == Call::kExecute || fault.call == Call::kFence) && scenario_.device(event.device).watchdog;
  has_hung_ |= std::holds_alternative<Hang>(fault.effect) && !is_watched;
  if (!std::holds_alternative<Corrupt>(fault.effect)) return;
  has_corrupted_a_copy_ |= fault.call == Call::kCopy;
  touch(event.origin);
}

void Invariants::device_incident(const DeviceIncident& event) {
  // A restart is reported only when it is noticed, but with its true time, which may be in the past.
  if (event.kind != DeviceIncident::Kind::kRestarted) advance("an incident", event.time, event.time);
}

void Invariants::execution_ended(const ExecutionEnded& event) {
  const std::uint64_t number = event.origin.execution;
  const StreamSpec& spec = scenario_.workload.at(position(event.origin.client));
  Progress& stream = streams_[position(event.origin.client)];
  if (number == 0 || number > spec.count) {
    add_violation(kNotOnce, describe(event.origin) + " ended, but there is no such execution");
  } else if (number == stream.ended_through + 1) {
    do ++stream.ended_through;
    while (stream.ended_beyond.erase(stream.ended_through + 1) > 0);
  } else if (number <= stream.ended_through || !stream.ended_beyond.insert(number).second) {
    add_violation(kNotOnce, describe(event.origin) + " ended twice");
  }

  if (event.ended < event.arrived)
    add_violation(kBackwards, describe(event.origin) + " ended before it arrived");
  // Outputs are copied back from a device after the execution's end time.
  now_ = std::max(now_, event.ended);

  const bool touched = stream.touched.erase(number) > 0 || stream.is_translated_inexactly ||
                       (has_corrupted_a_copy_ && spec.memory == MemoryPlace::kDevice);
  if (event.outcome == Outcome::kWrong && !touched) add_violation(kWrongValues, describe(event.origin));
}

void Invariants::check_endings(const RunEnded& event) {
  std::vector<std::uint64_t> stuck(streams_.size());
  for (const Unfinished& unfinished : event.stuck)
    stuck.at(position(unfinished.client)) += unfinished.executions;
  for (std::size_t at = 0; at < streams_.size(); ++at) {
    const StreamSpec& spec = scenario_.workload[at];
    const std::uint64_t ended = streams_[at].ended_through + streams_[at].ended_beyond.size();
    if (ended + stuck[at] != spec.count) {
      add_violation(kNotOnce, fmt::format("of the {} executions of {}, {} ended and {} are stuck", spec.count,
                                          spec.name, ended, stuck[at]));
    }
    if (stuck[at] > 0 && (!has_hung_ || event.hang.empty()))
      add_violation(kUnexplainedHang, event.hang.empty() ? spec.name + " waits on nothing" : event.hang[0]);
  }
}

void Invariants::run_ended(const RunEnded& event) {
  advance("the end of the run", event.time, event.time);
  check_endings(event);
  // A stream that hangs while recompiling has not ended, even if it has no execution left.
  if (has_hung_ || !event.stuck.empty()) return;
  for (std::size_t at = 0; at < event.devices.size(); ++at) {
    if (const std::uint64_t held = event.devices[at].live_objects; held > 0)
      add_violation(kLeak,
                    fmt::format("{} holds {}", scenario_.device(static_cast<DeviceIndex>(at)).name, held));
  }
}

}  // namespace nnemu::explore
