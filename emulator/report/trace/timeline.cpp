#include "emulator/report/trace/timeline.h"

#include <algorithm>
#include <utility>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"
#include "runtime/core/format.h"

namespace nnemu::trace {
namespace {

// A later stage can lag this many executions behind the earlier one and still be linked to it.
constexpr std::uint64_t kExecutionsRemembered = 16'384;

std::string describe_failure(const Status& status) {
  return status.ok() ? "" : fmt::format("{}: {}", name_of(status.code()), status.message());
}

}  // namespace

Names<Mark::Kind> names_of(Mark::Kind) {
  static constexpr Named<Mark::Kind> kNames[] = {{Mark::Kind::kFault, "fault"},
                                                 {Mark::Kind::kIncident, "incident"},
                                                 {Mark::Kind::kFallback, "fallback"},
                                                 {Mark::Kind::kStuck, "stuck"},
                                                 {Mark::Kind::kDropped, "dropped"}};
  return kNames;
}

void TimelineReader::subscribe(EventSource& events) {
  using Self = TimelineReader;
  events.subscribe<&Self::client_started, &Self::compilation_ended, &Self::fell_back, &Self::step_ran,
                   &Self::fault_fired, &Self::device_incident, &Self::execution_ended,
                   &Self::execution_dropped, &Self::run_ended>(*this);
  // `executions_` subscribes second, so that step_ran() still finds the previous step in the execution's
  // record.
  executions_.subscribe(events);
}

std::string_view TimelineReader::stream_name(ClientIndex client) const {
  return clients_.has(client) ? clients_[client].name : std::string_view();
}

std::optional<Duration> TimelineReader::deadline_of(ClientIndex client) const {
  const StreamSpec* stream = clients_[client].settings;
  return stream != nullptr ? stream->deadline : std::nullopt;
}

bool TimelineReader::is_pipeline(ClientIndex client) const {
  const StreamSpec* stream = clients_[client].settings;
  return stream != nullptr && stream->is_pipeline() && stream->name == clients_[client].name;
}

// Returns the latest step of an execution that is in progress or has ended recently.
std::optional<StepPosition> TimelineReader::last_step_of(Origin origin) {
  if (const ExecutionRecord* record = executions_.find(origin)) return record->details.last_step;
  if (!clients_.has(origin.client)) return std::nullopt;
  const std::vector<EndedExecution>& recent = clients_[origin.client].recent;
  const std::size_t at = origin.execution % kExecutionsRemembered;
  return at < recent.size() && recent[at].number == origin.execution ? recent[at].last_step : std::nullopt;
}

void TimelineReader::client_started(const ClientStarted& event) {
  // A program's client has another name, and takes its settings from a stream and never from a stage.
  const std::size_t at = position(event.client);
  const bool is_declared = at < workload_.size() && workload_[at].name == event.name;
  const StreamSpec* settings = is_declared ? workload_[at].spec : scenario_.stream_for(event.client);
  while (!clients_.has(event.client)) clients_.add({std::string(event.name), settings});
}

void TimelineReader::compilation_ended(const CompilationEnded& event) {
  if (!clients_.has(event.client)) return;
  const bool fell_back = !event.fallback_cause.ok();
  if (fell_back) {
    add_mark({Mark::Kind::kFallback, event.ended, std::nullopt, Origin{event.client},
              "the compilation fell back", describe_failure(event.fallback_cause)});
  }
  add_activity({.origin = {event.client},
                .began = event.began,
                .ended = event.ended,
                .outcome = event.status.ok() ? Outcome::kOk : Outcome::kFailed,
                .fell_back = fell_back,
                .detail = describe_failure(event.status)});
}

void TimelineReader::fell_back(const FellBack& event) {
  if (!clients_.has(event.origin.client)) return;
  add_mark({Mark::Kind::kFallback, event.time, std::nullopt, event.origin,
            event.whole_model ? "the whole model fell back" : "a step fell back",
            describe_failure(event.cause)});
}

void TimelineReader::step_ran(const StepRan& event) {
  const ExecutionRecord* record = executions_.find(event.origin);
  add_step(StepSpan(event), record != nullptr ? record->details.last_step : std::nullopt);
}

void TimelineReader::fault_fired(const FaultFired& event) {
  const FaultSpec& fault = scenario_.faults[event.fault];
  const std::string effect = to_string(fault.effect);
  add_mark({Mark::Kind::kFault, event.time, event.device, event.origin,
            fault.name.empty() ? effect : fault.name,
            fmt::format("{}, {}{}{}", name_of(fault.call), effect, event.match.empty() ? "" : ", matching ",
                        event.match)});
}

void TimelineReader::device_incident(const DeviceIncident& event) {
  add_mark({Mark::Kind::kIncident, event.time, event.device, event.origin, std::string(name_of(event.kind)),
            std::string(event.detail)});
}

void TimelineReader::move_details(ExecutionDetails& details, Activity& activity) const {
  activity.met_fault = details.met_fault;
  activity.steps = std::move(details.steps);
  activity.step_count = details.step_count;
  if (const std::optional<ValuesMismatched>& mismatch = details.mismatch;
      mismatch && activity.detail.empty()) {
    activity.detail = fmt::format("{} from {} on {}: {}", mismatch->tensor, mismatch->operation,
                                  scenario_.device(mismatch->device).name, mismatch->detail);
  }
}

void TimelineReader::execution_ended(const ExecutionEnded& event) {
  if (!clients_.has(event.origin.client)) return;
  Activity activity{.origin = event.origin,
                    .began = event.arrived,
                    .ended = event.ended,
                    .outcome = event.outcome,
                    .ran = event.ran,
                    .fell_back = event.fell_back,
                    .late = is_late(event, deadline_of(event.origin.client)),
                    .retries = event.retries,
                    .detail = describe_failure(event.status),
                    .after = event.after,
                    .after_step = event.after ? last_step_of(*event.after) : std::nullopt,
                    .frame = event.frame,
                    .is_frame = is_pipeline(event.origin.client)};
  if (ExecutionRecord* record = executions_.finish(event)) {
    std::vector<EndedExecution>& recent = clients_[event.origin.client].recent;
    const std::size_t at = event.origin.execution % kExecutionsRemembered;
    if (at >= recent.size()) recent.resize(at + 1);
    recent[at] = {event.origin.execution, record->details.last_step};
    move_details(record->details, activity);
  }
  add_activity(std::move(activity));
}

void TimelineReader::execution_dropped(const ExecutionDropped& event) {
  if (!clients_.has(event.origin.client)) return;
  add_mark({Mark::Kind::kDropped, event.dropped, std::nullopt, event.origin, "dropped",
            "it waited for " + to_string(event.dropped - event.arrived)});
}

void TimelineReader::run_ended(const RunEnded& event) {
  for (const auto& [client, executions] : event.stuck) {
    if (!clients_.has(client)) continue;
    for (ExecutionRecord* record : executions_.in_flight(client)) {
      Activity activity{.origin = record->origin,
                        .began = std::min(record->arrived, event.time),
                        .ended = event.time,
                        .outcome = Outcome::kStuck,
                        .late = deadline_of(client).has_value(),
                        .is_frame = is_pipeline(client)};
      move_details(record->details, activity);
      add_activity(std::move(activity));
    }
    add_mark({Mark::Kind::kStuck, event.time, std::nullopt, Origin{client}, "stuck",
              count_of(executions, "execution") + " never ended"});
  }
}

}  // namespace nnemu::trace
