#include "emulator/report/html/run_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "emulator/analysis/explain/placement.h"
#include "emulator/report/html/graph.h"
#include "runtime/device/connection.h"

namespace nnemu::html {
namespace {

using trace::Episode;
using trace::Mark;
using trace::StepSpan;

constexpr int kLatencyBits = 10;

Duration rounded_down(Duration latency) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(latency.count())));
  const int spare = std::max(bits - kLatencyBits, 0);
  return Duration(latency.count() >> spare << spare);
}

// -1 for nobody.
std::int64_t number_of(ClientIndex client) {
  return client == ClientIndex::kNobody ? -1 : static_cast<std::int64_t>(position(client));
}

// Steps are most of a page, so each is a list and not an object, with its label as a number.
class StepEncoder {
 public:
  void write(JsonWriter& json, const StepSpan& step, Time origin) {
    const auto [label, is_new] = numbers_.try_emplace(step.label(), labels_.size());
    if (is_new) labels_.push_back(label->first);
    json.open('[');
    json.value(position(step.device));
    json.value(step.slot);
    json.value(label->second);
    json.value(number_of(step.waited_for));
    json.value(step.began - origin);
    for (const trace::StepPhase& phase : trace::kStepPhases) json.value(step.*phase.length);
    json.close(']');
  }

  const std::vector<std::string>& labels() const { return labels_; }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> labels_;
};

void write_episode(JsonWriter& json, const Episode& episode, StepEncoder& steps) {
  json.object([&] {
    json.field("stream", position(episode.origin.client));
    json.field("number", episode.origin.execution);
    json.field("at", episode.began);
    json.field("took", episode.length());
    if (episode.outcome != Outcome::kOk) json.field("outcome", name_of(episode.outcome));
    if (!episode.ran) json.field("neverRan", true);
    if (episode.fell_back) json.field("fellBack", true);
    if (episode.late) json.field("late", true);
    if (episode.retries > 0) json.field("retries", episode.retries);
    if (!episode.detail.empty()) json.field("detail", episode.detail);
    if (episode.after) json.field("after", position(episode.after->client));
    json.key("steps").list(episode.steps,
                           [&](const StepSpan& step) { steps.write(json, step, episode.began); });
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
    : EpisodeReader(scenario), clients_(clients) {
  devices_.resize(scenario.device_count());
}

const StreamSpec* RunHistory::spec_of(ClientIndex client) const {
  const std::vector<StreamSpec>& workload = scenario().workload;
  const bool declared = clients_ == Recorder::Clients::kWorkload && position(client) < workload.size();
  return declared ? &workload[position(client)] : nullptr;
}

void RunHistory::client_started(const ClientStarted& event) {
  EpisodeReader::client_started(event);
  while (!streams_.has(event.client) && streams_.size() < kMaxStreams) streams_.add({});
}

void RunHistory::compilation_ended(const CompilationEnded& event) {
  EpisodeReader::compilation_ended(event);
  if (!streams_.has(event.client)) return;
  PlanOutline outline;
  if (event.plan) {
    for_each_stage(event.plan->main, [&](const Block&, const Stage& stage) {
      if (const Step* step = std::get_if<Step>(&stage))
        outline.emplace_back(step->device->index(), step->operations.size());
    });
  }
  // An application that restarts mostly gets the same plan again.
  StreamHistory& stream = streams_[event.client];
  if (stream.outline == outline) return;
  stream.outline = std::move(outline);
  stream.placement = explain_placement(scenario(), event, spec_of(event.client));
}

void RunHistory::add_step(const StepSpan& step, const std::optional<trace::StepPlace>&) {
  devices_[step.device].add(step);
}

void RunHistory::add_episode(Episode&& episode) {
  if (!streams_.has(episode.origin.client)) return;
  ++episode_count_;
  steps_left_out_ |= episode.step_count > episode.steps.size();
  StreamHistory& stream = streams_[episode.origin.client];
  if (!episode.is_compilation() && (episode.outcome == Outcome::kOk || episode.outcome == Outcome::kWrong)) {
    ++stream.latencies[rounded_down(episode.length())];
    stream.periods.add(episode.ended, episode.length(),
                       episode.outcome != Outcome::kOk || episode.late || episode.fell_back);
    std::vector<Episode>& slowest = stream.slowest;
    if (slowest.size() < kSlowestKept || episode.length() > slowest.back().length()) {
      slowest.insert(std::ranges::upper_bound(slowest, episode.length(), std::greater(), &Episode::length),
                     episode);
      if (slowest.size() > kSlowestKept) slowest.pop_back();
    }
  }
  const std::tuple kind(episode.origin.client, episode.is_compilation(), episode.outcome, episode.fell_back,
                        episode.late, episode.marked);
  const std::size_t weight = 1 + episode.steps.size();
  episodes_.add(kind, weight, std::move(episode));
}

void RunHistory::add_mark(Mark&& mark) {
  if (!mark.device && !streams_.has(mark.origin.client)) return;
  ++mark_count_;
  const std::tuple kind(mark.device, mark.device ? ClientIndex::kNobody : mark.origin.client, mark.title);
  marks_.add(kind, 1, std::move(mark));
}

std::vector<const Episode*> RunHistory::kept_episodes() const {
  std::vector<const Episode*> kept = episodes_.kept();
  for (const StreamHistory& stream : streams_) {
    for (const Episode& episode : stream.slowest) kept.push_back(&episode);
  }
  const auto order = [](const Episode* episode) {
    return std::tuple(episode->began, episode->origin.client, episode->origin.execution);
  };
  std::ranges::stable_sort(kept, {}, order);
  const auto twice = [&](const Episode* a, const Episode* b) {
    return order(a) == order(b) && !a->is_compilation();
  };
  kept.erase(std::unique(kept.begin(), kept.end(), twice), kept.end());
  return kept;
}

std::string RunHistory::describe_sampling(std::size_t episodes, std::size_t marks,
                                          const Report& report) const {
  std::string text;
  if (episodes < episode_count_) {
    text += fmt::format(
        "Sampled: {} of {} executions and compilations are drawn. They are each stream's {} slowest, and an "
        "even spread of each kind (ordinary, late, fallen back, failed, wrong, met by a fault), with rare "
        "kinds "
        "whole. Load, heat, the distribution, mean and max cover every execution. ",
        with_commas(episodes), with_commas(episode_count_), kSlowestKept);
  }
  if (marks < mark_count_) {
    text += fmt::format("{} of {} marks are drawn, with the first of each kind. ", with_commas(marks),
                        with_commas(mark_count_));
  }
  if (steps_left_out_)
    text += fmt::format("Only an execution's first {} steps are drawn. ", with_commas(Episode::kMaxSteps));
  if (streams_.size() < report.streams.size()) {
    text += fmt::format("Only the first {} of {} streams are drawn. ", streams_.size(),
                        with_commas(report.streams.size()));
  }
  return text.empty() ? text : text + "--trace has them all.";
}

void RunHistory::write_stream(JsonWriter& json, ClientIndex client, const StreamReport& report) const {
  const StreamHistory& stream = streams_[client];
  json.field("name", report.name);
  if (const StreamSpec* spec = spec_of(client); spec != nullptr && spec->deadline)
    json.field("deadline", *spec->deadline);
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
  const std::vector<const Episode*> episodes = kept_episodes();
  const std::vector<const Mark*> marks = marks_.kept();
  if (episodes.empty() && marks.empty()) return;
  page.add("history", [&](JsonWriter& json) {
    json.field("end", report.virtual_time);
    json.field("sampled", episodes.size() < episode_count_ || streams_.size() < report.streams.size());
    json.field("sampling", describe_sampling(episodes.size(), marks.size(), report));
    json.key("streams").list(streams_.indices(), [&](ClientIndex client) {
      json.object([&] { write_stream(json, client, report.streams.at(position(client))); });
    });
    json.key("devices").list(devices_.indices(), [&](DeviceIndex index) {
      json.object([&] {
        json.field("name", scenario().device(index).name);
        devices_[index].write_fields(json, scenario().device(index).slots);
      });
    });
    StepEncoder steps;
    json.key("episodes").list(episodes, [&](const Episode* episode) {
      write_episode(json, *episode, steps);
    });
    json.key("labels").list(steps.labels());
    json.key("phases").list(trace::kStepPhases,
                            [&](const trace::StepPhase& phase) { json.value(phase.name); });
    json.key("marks").list(marks, [&](const Mark* mark) { write_mark(json, *mark); });
  });
}

void RunHistory::add_graphs(Page& page) const {
  std::vector<NamedPlacement> placements;
  for (const ClientIndex client : streams_.indices())
    placements.push_back({stream_name(client), &streams_[client].placement});
  html::add_graphs(page, placements);
}

}  // namespace nnemu::html
