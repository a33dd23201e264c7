#include "emulator/report/trace/trace_writer.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/format.h"

namespace nnemu::trace {
namespace {

// This is added to the rank of a device, so that streams come first, and to the rank of a lane, so that a
// group's marks and slots come first.
constexpr std::uint64_t kLaterRanks = 1'000'000;

// Returns, for example, "execution (late)" or "compilation (failed)". Viewers colour and sum slices by name,
// so the execution's number goes in the details.
std::string title_of(const Activity& activity) {
  const std::string_view noun =
      activity.is_compilation() ? "compilation" : (activity.is_frame ? "frame" : "execution");
  const std::string_view trouble = activity.outcome != Outcome::kOk ? name_of(activity.outcome)
                                   : activity.fell_back             ? "fell back"
                                   : activity.late                  ? "late"
                                                                    : "";
  return trouble.empty() ? std::string(noun) : fmt::format("{} ({})", noun, trouble);
}

// Returns true for a call that needs no slice of its own, because the steps already show it.
bool is_routine(const CallEnded& call) {
  return call.status == DriverStatus::kNone &&
         (call.call == Call::kExecute || call.call == Call::kFence || call.call == Call::kWait);
}

}  // namespace

TraceWriter::TraceWriter(const Scenario& scenario, std::ostream& out) : TimelineReader(scenario), file_(out) {
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const std::string& name = scenario.device(static_cast<DeviceIndex>(at)).name;
    devices_.add({file_.add_group("device " + name, kLaterRanks + at)});
  }
}

void TraceWriter::subscribe(EventSource& events) {
  TimelineReader::subscribe(events);
  events.subscribe<&TraceWriter::client_started, &TraceWriter::call_ended>(*this);
}

void TraceWriter::finish() { file_.finish(scenario().name, scenario().seed); }

void TraceWriter::client_started(const ClientStarted& event) {
  while (!streams_.has(event.client))
    streams_.add({file_.add_group(fmt::format("stream {}", event.name), streams_.size())});
}

// Reserves a lane for a slice, and returns where the slice is to begin. A backlog would need a lane for each
// arrival, so once all kMaxLanes are in use, the slice begins late, when a lane becomes free.
TraceWriter::Anchor TraceWriter::find_lane(Tracks& tracks, std::string_view name, Time began, Time ended) {
  std::vector<Lane>& lanes = tracks.lanes;
  auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.free_at <= began; });
  if (lane == lanes.end() && lanes.size() < kMaxLanes) {
    const std::string title =
        lanes.empty() ? std::string(name) : fmt::format("{} {}", name, lanes.size() + 1);
    lane = lanes.insert(lane, {file_.add_track(tracks.group, title, kLaterRanks + lanes.size())});
  } else if (lane == lanes.end()) {
    lane = std::ranges::min_element(lanes, {}, &Lane::free_at);
    began = std::min(lane->free_at, ended);
  }
  lane->free_at = std::max(lane->free_at, ended);
  return {lane->track, began};
}

TraceWriter::Anchor TraceWriter::anchor_of(const StepPosition& step) {
  Tracks& device = devices_[step.device];
  for (std::size_t slot = device.slots.size(); slot <= step.slot; ++slot)
    device.slots.push_back(file_.add_track(device.group, fmt::format("slot {}", slot), 1 + slot));
  return {device.slots[step.slot], step.took_slot};
}

void TraceWriter::write_origin(JsonWriter& json, Origin origin) const {
  if (streams_.has(origin.client)) json.field("stream", stream_name(origin.client));
  if (origin.execution > 0) json.field("execution", origin.execution);
}

// Draws the parts of the step's phases that lie between `from` and `to`. It draws nothing if the only slice
// would repeat the one that encloses it.
void TraceWriter::write_phases(const StepSpan& step, Track track, Time from, Time to) {
  const bool only_computes =
      from == step.took_slot && to == step.left_slot && step.phases.held() == step.phases.compute;
  if (only_computes) return;
  Time ended = step.began;
  for (const StepPhase& phase : kStepPhases) {
    const Time began = std::max(ended, from);
    ended = saturating_add(ended, step.phases.*phase.length);
    if (began < std::min(ended, to)) file_.slice(track, "phase", phase.name, began, std::min(ended, to));
  }
}

void TraceWriter::write_counters(const StepSpan& step) {
  Tracks& device = devices_[step.device];
  const auto update = [&](std::optional<std::uint64_t>& last, std::string_view name, std::string_view unit,
                          Time time, std::uint64_t value) {
    if (last.value_or(0) == value) return;
    if (!last) file_.counter(device.group, name, unit, Time(), 0);
    file_.counter(device.group, name, unit, time, value);
    last = value;
  };
  update(device.queue, "queue", "steps", step.left_slot, step.queue_length);
  update(device.heat, "heat", "percent", step.took_slot, std::lround(100 * step.heat));
}

void TraceWriter::add_step(const StepSpan& step, const std::optional<StepPosition>& previous) {
  const Anchor anchor = anchor_of(step.position());
  const std::string_view stream = stream_name(step.origin.client);
  file_.slice(anchor.track, "slot", stream.empty() ? "step" : stream, step.took_slot, step.left_slot,
              [&](JsonWriter& json) {
                json.field("execution", step.origin.execution);
                json.field("step", step.label);
                if (streams_.has(step.waited_for)) json.field("waited_for", stream_name(step.waited_for));
              });
  write_phases(step, anchor.track, step.took_slot, step.left_slot);
  if (previous) file_.flow("step", anchor_of(*previous), anchor);
  write_counters(step);
}

// A fenced step is launched while the previous step still runs. Slices must nest, so it is drawn from the end
// of the previous step.
void TraceWriter::write_steps_within(const Activity& activity, const Anchor& start) {
  Time shown = start.time;
  for (const StepSpan& step : activity.steps) {
    const Time from = std::max(shown, step.began);
    const Time to = std::min(step.ended, activity.ended);
    if (from >= to) continue;
    file_.slice(start.track, "step", scenario().device(step.device).name + ": " + step.label, from, to);
    write_phases(step, start.track, from, to);
    shown = to;
  }
}

void TraceWriter::add_activity(Activity&& activity) {
  const Anchor start =
      find_lane(streams_[activity.origin.client], "executions", activity.began, activity.ended);
  const bool compiles = activity.is_compilation();
  file_.slice(start.track, compiles ? "compilation" : "execution", title_of(activity), start.time,
              activity.ended, [&](JsonWriter& json) {
                if (!compiles) json.field("execution", activity.origin.execution);
                if (activity.frame) json.field("frame", activity.frame->execution);
                if (activity.late) json.field("late", true);
                if (activity.retries > 0) json.field("retries", activity.retries);
                if (!activity.detail.empty()) json.field("detail", activity.detail);
                if (start.time > activity.began) json.field("earlier_ns", start.time - activity.began);
                if (activity.step_count > activity.steps.size()) json.field("steps", activity.step_count);
              });
  write_steps_within(activity, start);
  if (activity.after_step && !activity.steps.empty())
    file_.flow(activity.frame ? "stage" : "fence", anchor_of(*activity.after_step),
               anchor_of(activity.steps.front().position()));
}

void TraceWriter::call_ended(const CallEnded& event) {
  if (is_routine(event)) return;
  const Anchor start = find_lane(devices_[event.device], "calls", event.began, event.ended);
  const std::string title = event.status == DriverStatus::kNone
                                ? std::string(name_of(event.call))
                                : fmt::format("{} ({})", name_of(event.call), name_of(event.status));
  file_.slice(start.track, "call", title, start.time, event.ended, [&](JsonWriter& json) {
    write_origin(json, event.origin);
    if (!event.reason.empty()) json.field("detail", event.reason);
    if (start.time > event.began) json.field("earlier_ns", start.time - event.began);
  });
}

void TraceWriter::add_mark(Mark&& mark) {
  Tracks& owner = mark.device ? devices_[*mark.device] : streams_[mark.origin.client];
  if (!owner.marks) owner.marks = file_.add_track(owner.group, "marks", 0);
  file_.instant(*owner.marks, name_of(mark.kind), mark.title, mark.time, [&](JsonWriter& json) {
    write_origin(json, mark.origin);
    if (!mark.detail.empty()) json.field("detail", mark.detail);
  });
}

}  // namespace nnemu::trace
