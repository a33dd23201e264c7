#include "emulator/report/html/run_history.h"

#include <algorithm>
#include <bit>
#include <variant>

#include "emulator/report/html/graph.h"
#include "emulator/report/stages.h"
#include "runtime/core/format.h"

namespace nnemu::html {
namespace {

using trace::Activity;
using trace::Mark;

constexpr int kLatencyBits = 10;

// Keeps only the highest kLatencyBits significant bits, which bounds the size of the histogram.
Duration rounded_down(Duration latency) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(latency.count())));
  const int spare = std::max(bits - kLatencyBits, 0);
  return Duration(latency.count() >> spare << spare);
}

// Returns -1 for ClientIndex::kNobody.
std::int64_t number_of(ClientIndex client) {
  return client == ClientIndex::kNobody ? -1 : static_cast<std::int64_t>(position(client));
}

// Steps make up most of a page's size, so each is written as a list of numbers instead of an object.
class StepEncoder {
 public:
  void write(JsonWriter& json, const StepSpan& step, Time origin) {
    const auto [label, is_new] = numbers_.try_emplace(step.label, labels_.size());
    if (is_new) labels_.push_back(label->first);
    json.open('[');
    json.value(position(step.device));
    json.value(step.slot);
    json.value(label->second);
    json.value(number_of(step.waited_for));
    json.value(step.began - origin);
    for (const StepPhase& phase : kStepPhases) json.value(step.phases.*phase.length);
    json.close(']');
  }

  const std::vector<std::string>& labels() const { return labels_; }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> labels_;
};

void write_activity(JsonWriter& json, const Activity& activity, StepEncoder& steps) {
  json.object([&] {
    json.field("stream", position(activity.origin.client));
    json.field("number", activity.origin.execution);
    json.field("at", activity.began);
    json.field("took", activity.length());
    if (activity.outcome != Outcome::kOk) json.field("outcome", name_of(activity.outcome));
    if (!activity.ran) json.field("neverRan", true);
    if (activity.fell_back) json.field("fellBack", true);
    if (activity.late) json.field("late", true);
    if (activity.retries > 0) json.field("retries", activity.retries);
    if (!activity.detail.empty()) json.field("detail", activity.detail);
    if (activity.frame) json.field("frame", activity.frame->execution);
    if (activity.after) {
      // For a frame, this is the run that ended last, from which the critical path leads back.
      json.field(activity.is_frame ? "lastStage" : "after", position(activity.after->client));
      json.field("afterNumber", activity.after->execution);
    }
    json.key("steps").list(activity.steps,
                           [&](const StepSpan& step) { steps.write(json, step, activity.began); });
  });
}

void write_mark(JsonWriter& json, const Mark& mark) {
  json.object([&] {
    json.field("kind", name_of(mark.kind));
    json.field("at", mark.time);
    if (mark.device) json.field("device", position(*mark.device));
    json.field("stream", number_of(mark.origin.client));
    json.field("number", mark.origin.execution);
    json.field("title", mark.title);
    json.field("detail", mark.detail);
  });
}

}  // namespace

RunHistory::RunHistory(const Scenario& scenario, Recorder::Clients clients)
    : TimelineReader(scenario), clients_(clients) {
  for (std::size_t at = 0; at < scenario.device_count(); ++at)
    devices_.add(DeviceHistory(scenario.device(static_cast<DeviceIndex>(at))));
  if (clients == Recorder::Clients::kWorkload) declared_ = clients_of(scenario);
}

void RunHistory::subscribe(EventSource& events) {
  TimelineReader::subscribe(events);
  events.request_placements([this](const CompilationEnded& event) { return has_new_plan(event); });
  events.subscribe<&RunHistory::client_started, &RunHistory::compilation_ended, &RunHistory::call_ended,
                   &RunHistory::device_incident, &RunHistory::fault_fired>(*this);
}

void RunHistory::fault_fired(const FaultFired& event) {
  const FaultSpec& fault = scenario().faults[event.fault];
  if (std::holds_alternative<Hang>(fault.effect)) devices_[event.device].add_hang(event, fault.call);
}

void RunHistory::client_started(const ClientStarted& event) {
  while (!streams_.has(event.client) && streams_.size() < kMaxStreams) streams_.add({});
}

// An application that restarts usually gets the same plan again, which need not be described twice.
bool RunHistory::has_new_plan(const CompilationEnded& event) const {
  if (!streams_.has(event.client)) return false;
  const auto same = [](const StepReport& step, const PlacedStep& known) {
    return step.device == known.device && step.operations.size() == known.operations.size();
  };
  const PlacementReport* known = streams_[event.client].placement.get();
  return known == nullptr || !std::ranges::equal(event.steps, known->steps, same);
}

void RunHistory::compilation_ended(const CompilationEnded& event) {
  if (has_new_plan(event)) streams_[event.client].placement = event.placement;
}

void RunHistory::add_step(const StepSpan& step, const std::optional<StepPosition>&) {
  devices_[step.device].add(step);
}

void RunHistory::add_activity(Activity&& activity) {
  if (!streams_.has(activity.origin.client)) return;
  ++activity_count_;
  steps_left_out_ |= activity.step_count > activity.steps.size();
  StreamHistory& stream = streams_[activity.origin.client];
  if (!activity.is_compilation()) {
    ++stream.executions;
    stream.last_ended = std::max(stream.last_ended, activity.ended);
  }
  if (!activity.is_compilation() &&
      (activity.outcome == Outcome::kOk || activity.outcome == Outcome::kWrong)) {
    ++stream.latencies[rounded_down(activity.length())];
    stream.periods.add(activity.ended, activity.length(),
                       activity.outcome != Outcome::kOk || activity.late || activity.fell_back);
    std::vector<Activity>& slowest = stream.slowest;
    if (slowest.size() < kSlowestKept || activity.length() > slowest.back().length()) {
      slowest.insert(std::ranges::upper_bound(slowest, activity.length(), std::greater(), &Activity::length),
                     activity);
      if (slowest.size() > kSlowestKept) slowest.pop_back();
    }
  }
  const std::tuple kind(activity.origin.client, activity.is_compilation(), activity.outcome,
                        activity.fell_back, activity.late, activity.met_fault);
  const std::size_t weight = 1 + activity.steps.size();
  activities_.add(kind, weight, std::move(activity));
}

void RunHistory::add_mark(Mark&& mark) {
  if (!mark.device && !streams_.has(mark.origin.client)) return;
  ++mark_count_;
  const std::tuple kind(mark.device, mark.device ? ClientIndex::kNobody : mark.origin.client, mark.title);
  marks_.add(kind, 1, std::move(mark));
}

std::vector<const Activity*> RunHistory::kept_activities() const {
  std::vector<const Activity*> kept = activities_.kept();
  for (const StreamHistory& stream : streams_) {
    for (const Activity& activity : stream.slowest) kept.push_back(&activity);
  }
  const auto order = [](const Activity* activity) {
    return std::tuple(activity->began, activity->origin.client, activity->origin.execution);
  };
  std::ranges::stable_sort(kept, {}, order);
  // One of the slowest executions may also be in the sample, and must be drawn only once.
  const auto twice = [&](const Activity* a, const Activity* b) {
    return order(a) == order(b) && !a->is_compilation();
  };
  kept.erase(std::unique(kept.begin(), kept.end(), twice), kept.end());
  return kept;
}

std::string RunHistory::describe_sampling(std::size_t activities, std::size_t marks,
                                          std::size_t streams) const {
  std::string text;
  if (activities < activity_count_) {
    text += fmt::format(
        "Sampled: {} of {} executions and compilations are drawn. They are each stream's {} slowest, and an "
        "even sample of each kind (ordinary, late, fallen back, failed, wrong, or affected by a fault). Rare "
        "kinds are drawn completely. Load, heat, the distribution, mean and max cover every execution. ",
        with_commas(activities), with_commas(activity_count_), kSlowestKept);
  }
  if (marks < mark_count_) {
    text += fmt::format("{} of {} marks are drawn, with the first of each kind. ", with_commas(marks),
                        with_commas(mark_count_));
  }
  if (std::ranges::any_of(devices_, &DeviceHistory::has_left_out_interruptions)) {
    text += fmt::format("Only a device's first {} hangs and outages are shaded. ",
                        with_commas(DeviceHistory::kMaxInterruptions));
  }
  if (steps_left_out_)
    text += fmt::format("Only an execution's first {} steps are drawn. ",
                        with_commas(ExecutionDetails::kMaxSteps));
  if (streams_.size() < streams) {
    text += fmt::format("Only the first {} of {} streams are drawn. ", streams_.size(), with_commas(streams));
  }
  return text.empty() ? text : text + "--trace has them all.";
}

void RunHistory::write_stream(JsonWriter& json, ClientIndex client, const StreamReport& report) const {
  const StreamHistory& stream = streams_[client];
  const WorkloadClient* declared =
      position(client) < declared_.size() ? &declared_[position(client)] : nullptr;
  json.field("name", declared != nullptr ? declared->name : report.name);
  if (declared != nullptr && report.deadline) json.field("deadline", *report.deadline);
  if (declared != nullptr && declared->stage) {
    json.field("pipeline", declared->stream);
    json.key("follows").list(declared->spec->stage->after, [&](std::size_t stage) {
      json.value(position(client) - *declared->stage + stage);
    });
  }
  json.field("executions", stream.executions);
  json.field("lastEnded", stream.last_ended);
  json.field("dropped", report.dropped);
  json.key("frameRate").list(report.frame_rate, [&](const FrameRatePeriod& period) {
    json.tuple(period.from, period.length, period.results, period.dropped);
  });
  json.field("min", report.latency.min);
  json.field("p50", report.latency.p50);
  json.field("p99", report.latency.p99);
  json.field("max", report.latency.max);
  json.field("count", report.latency.samples);
  json.key("latencies").list(stream.latencies, [&](const auto& entry) {
    json.tuple(entry.first, entry.second);
  });
  json.field("period", stream.periods.period());
  json.key("periods").list(stream.periods.report(), [&](const Period& period) {
    json.tuple(period.from, period.executions, period.troubled, period.mean, period.max);
  });
}

void RunHistory::add_charts(Page& page, const Report& report) const {
  const std::vector<const Activity*> activities = kept_activities();
  const std::vector<const Mark*> marks = marks_.kept();
  if (activities.empty() && marks.empty()) return;
  const std::vector<const StreamReport*> reports = client_reports(report);
  page.add("history", [&](JsonWriter& json) {
    json.field("end", report.virtual_time);
    json.field("sampled", activities.size() < activity_count_ || streams_.size() < reports.size());
    json.field("sampling", describe_sampling(activities.size(), marks.size(), reports.size()));
    json.key("streams").list(streams_.indices(), [&](ClientIndex client) {
      json.object([&] { write_stream(json, client, *reports.at(position(client))); });
    });
    json.key("devices").list(devices_.indices(), [&](DeviceIndex index) {
      json.object([&] { devices_[index].write_fields(json, Time(report.virtual_time)); });
    });
    if (const std::optional<ThermalReport>& thermal = report.power.thermal) {
      json.key("temperatures").list(thermal->history, [&](const TemperaturePoint& point) {
        json.tuple(point.time, point.celsius);
      });
      json.key("thresholds").list(thermal->thresholds);
    }
    StepEncoder steps;
    json.key("episodes").list(activities, [&](const Activity* activity) {
      write_activity(json, *activity, steps);
    });
    json.key("labels").list(steps.labels());
    json.key("phases").list(kStepPhases, [&](const StepPhase& phase) { json.value(phase.name); });
    json.key("marks").list(marks, [&](const Mark* mark) { write_mark(json, *mark); });
  });
}

void RunHistory::add_graphs(Page& page) const {
  std::vector<NamedPlacement> placements;
  for (const ClientIndex client : streams_.indices()) {
    if (const auto& placement = streams_[client].placement)
      placements.push_back({stream_name(client), placement.get()});
  }
  html::add_graphs(page, placements);
}

}  // namespace nnemu::html
