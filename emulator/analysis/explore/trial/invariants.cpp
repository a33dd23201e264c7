#include "emulator/analysis/explore/trial/invariants.h"

#include <algorithm>

#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

constexpr std::string_view kNotOnce = "an execution did not end exactly once";
constexpr std::string_view kUnexplainedHang = "work is stuck, though no hang explains it";
constexpr std::string_view kBackwards = "time ran backwards";
constexpr std::string_view kFrameDisagrees = "a frame and its stages disagree";
constexpr std::string_view kLeak = "a device still holds objects at the end";
constexpr std::string_view kWrongValues = "a success has wrong values, though nothing altered them";

}  // namespace

void Invariants::add_violation(std::string_view name, std::string detail) {
  if (std::ranges::find(violations_, name, &Symptom::name) != violations_.end()) return;
  violations_.push_back(
      {.kind = Symptom::Kind::kInvariant, .name = std::string(name), .detail = std::move(detail)});
}

std::string Invariants::describe(const Origin& origin) const {
  return fmt::format("execution {} of {}", origin.execution, clients_[position(origin.client)].name);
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
                   &Invariants::execution_began, &Invariants::execution_dropped, &Invariants::execution_ended,
                   &Invariants::run_ended>(*this);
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

void Invariants::execution_began(const ExecutionBegan& event) {
  Progress& stream = streams_.at(position(event.origin.client));
  ++stream.requests;
  if (clients_[position(event.origin.client)].spec->is_pipeline())
    stream.frames[event.origin.execution] = Outcome::kOk;
}

void Invariants::execution_dropped(const ExecutionDropped& event) {
  ++streams_.at(position(event.origin.client)).requests;
  count_ending(event.origin);
  if (event.dropped < event.arrived)
    add_violation(kBackwards, describe(event.origin) + " was dropped before it arrived");
}

void Invariants::count_ending(const Origin& origin) {
  const std::uint64_t number = origin.execution;
  Progress& stream = streams_.at(position(origin.client));
  if (number == 0 || number > clients_[position(origin.client)].spec->count) {
    add_violation(kNotOnce, describe(origin) + " ended, but there is no such execution");
  } else if (number == stream.ended_through + 1) {
    do ++stream.ended_through;
    while (stream.ended_beyond.erase(stream.ended_through + 1) > 0);
  } else if (number <= stream.ended_through || !stream.ended_beyond.insert(number).second) {
    add_violation(kNotOnce, describe(origin) + " ended twice");
  }
}

// Checks the end of a frame or of a run of one of its stages.
void Invariants::check_frame(const ExecutionEnded& event) {
  const Origin origin = event.frame.value_or(event.origin);
  std::map<std::uint64_t, Outcome>& frames = streams_.at(position(origin.client)).frames;
  const auto frame = frames.find(origin.execution);
  if (frame == frames.end()) {
    add_violation(kFrameDisagrees, describe(event.origin) + " ended while its frame was not in flight");
  } else if (event.frame) {
    // The outcomes are declared from the best to the worst.
    frame->second = std::max(frame->second, event.outcome);
  } else {
    if (event.ran && frame->second != event.outcome) {
      add_violation(kFrameDisagrees,
                    fmt::format("{} is {}, but the worst of its runs is {}", describe(origin),
                                name_of(event.outcome), name_of(frame->second)));
    }
    frames.erase(frame);
  }
}

void Invariants::execution_ended(const ExecutionEnded& event) {
  count_ending(event.origin);
  const std::uint64_t number = event.origin.execution;
  const StreamSpec& spec = *clients_[position(event.origin.client)].spec;
  Progress& stream = streams_[position(event.origin.client)];
  if (event.frame || spec.is_pipeline()) check_frame(event);

  if (event.ended < event.arrived)
    add_violation(kBackwards, describe(event.origin) + " ended before it arrived");
  // Outputs are copied back from a device after the execution's end time.
  now_ = std::max(now_, event.ended);

  const bool touched = stream.touched.erase(number) > 0 || stream.is_translated_inexactly ||
                       (has_corrupted_a_copy_ && spec.memory == MemoryPlace::kDevice);
  if (event.outcome == Outcome::kWrong && !touched && !spec.is_pipeline())
    add_violation(kWrongValues, describe(event.origin));
}

void Invariants::check_endings(const RunEnded& event) {
  std::vector<std::uint64_t> stuck(streams_.size());
  for (const Unfinished& unfinished : event.stuck)
    stuck.at(position(unfinished.client)) += unfinished.executions;
  // A stream ends before its count if it follows one whose `duration` ran out first.
  const bool followers_may_end_early =
      std::ranges::count(scenario_.workload, kUnknownCount, &StreamSpec::count) > 0;
  for (std::size_t at = 0; at < streams_.size(); ++at) {
    const WorkloadClient& client = clients_[at];
    const Progress& stream = streams_[at];
    const std::uint64_t ended = stream.ended_through + stream.ended_beyond.size();
    const bool is_counted =
        client.spec->count != kUnknownCount && !(client.spec->after && followers_may_end_early);
    const std::uint64_t total =
        is_counted ? client.spec->count : std::max(stream.requests, ended + stuck[at]);
    if (ended + stuck[at] != total || (stuck[at] == 0 && !stream.ended_beyond.empty())) {
      add_violation(kNotOnce, fmt::format("of the {} executions of {}, {} ended and {} are stuck", total,
                                          client.name, ended, stuck[at]));
    }
    if (stuck[at] > 0 && (!has_hung_ || event.hang.empty()))
      add_violation(kUnexplainedHang, event.hang.empty() ? client.name + " waits on nothing" : event.hang[0]);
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
