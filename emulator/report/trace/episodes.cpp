#include "emulator/report/trace/episodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/report/operation_kind.h"
#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

namespace nnemu::trace {
namespace {

// How far a stream may lag behind the one that it follows, and still be linked to it.
constexpr std::uint64_t kExecutionsRemembered = 16'384;

std::string describe_failure(const Status& status) {
  return status.ok() ? "" : fmt::format("{}: {}", name_of(status.code()), status.message());
}

}  // namespace

Names<Mark::Kind> names_of(Mark::Kind) {
  static constexpr Named<Mark::Kind> kNames[] = {{Mark::Kind::kFault, "fault"},
                                                 {Mark::Kind::kIncident, "incident"},
                                                 {Mark::Kind::kFallback, "fallback"},
                                                 {Mark::Kind::kStuck, "stuck"}};
  return kNames;
}

StepSpan::StepSpan(const StepRan& event) : StepRan(event), took_slot(began) {
  for (const Duration part : {dispatch, fence_wait, transfer_in, slot_wait})
    took_slot = saturating_add(took_slot, part);
  left_slot = saturating_add(took_slot, held());
  ended = saturating_add(left_slot, transfer_out);
  if (model == nullptr) return;
  operation_count = model->operations.size();
  if (operation_count == 1) only_kind = kind_of(model->operations.front());
  model = nullptr;
}

std::string StepSpan::label() const {
  if (!only_kind.empty()) return std::string(only_kind);
  return operation_count == 0 ? "hang" : count_of(operation_count, "operation");
}

std::string_view EpisodeReader::stream_name(ClientIndex client) const {
  return clients_.has(client) ? clients_[client].name : std::string_view();
}

std::optional<Duration> EpisodeReader::deadline_of(ClientIndex client) const {
  const StreamSpec* stream = scenario_.stream_for(client);
  return stream != nullptr ? stream->deadline : std::nullopt;
}

void EpisodeReader::client_started(const ClientStarted& event) {
  while (!clients_.has(event.client)) clients_.add({std::string(event.name)});
}

Episode* EpisodeReader::under_way(Origin origin, Time heard) {
  if (origin.execution == 0 || !clients_.has(origin.client) || recall(origin) != nullptr) return nullptr;
  const auto [entry, is_new] = under_way_.try_emplace({origin.client, origin.execution});
  Episode& episode = entry->second;
  episode.origin = origin;
  episode.began = is_new ? heard : std::min(episode.began, heard);
  return &episode;
}

void EpisodeReader::remember(const Episode& episode) {
  std::vector<Remembered>& recent = clients_[episode.origin.client].recent;
  const std::size_t at = episode.origin.execution % kExecutionsRemembered;
  if (at >= recent.size()) recent.resize(at + 1);
  recent[at] = {episode.origin.execution, episode.last_step};
}

const EpisodeReader::Remembered* EpisodeReader::recall(Origin origin) const {
  if (!clients_.has(origin.client)) return nullptr;
  const std::vector<Remembered>& recent = clients_[origin.client].recent;
  const std::size_t at = origin.execution % kExecutionsRemembered;
  return at < recent.size() && recent[at].execution == origin.execution ? &recent[at] : nullptr;
}

std::optional<StepPlace> EpisodeReader::last_step_of(Origin origin) const {
  if (const Remembered* remembered = recall(origin)) return remembered->last_step;
  const auto entry = under_way_.find({origin.client, origin.execution});
  return entry == under_way_.end() ? std::nullopt : entry->second.last_step;
}

void EpisodeReader::compilation_ended(const CompilationEnded& event) {
  if (!clients_.has(event.client)) return;
  const bool fell_back = !event.fallback_cause.ok();
  if (fell_back) {
    add_mark({Mark::Kind::kFallback, event.ended, std::nullopt, Origin{event.client},
              "the compilation fell back", describe_failure(event.fallback_cause)});
  }
  add_episode({.origin = {event.client},
               .began = event.began,
               .ended = event.ended,
               .outcome = event.status.ok() ? Outcome::kOk : Outcome::kFailed,
               .fell_back = fell_back,
               .detail = describe_failure(event.status)});
}

void EpisodeReader::fell_back(const FellBack& event) {
  if (!clients_.has(event.origin.client)) return;
  add_mark({Mark::Kind::kFallback, event.time, std::nullopt, event.origin,
            event.step != nullptr ? "a step fell back" : "the whole model fell back",
            describe_failure(event.cause)});
}

void EpisodeReader::step_ran(const StepRan& event) {
  const StepSpan step(event);
  Episode* episode = under_way(step.origin, step.began);
  if (episode == nullptr) return add_step(step, std::nullopt);
  add_step(step, episode->last_step);
  episode->last_step = step.place();
  if (++episode->step_count <= Episode::kMaxSteps) episode->steps.push_back(step);
}

void EpisodeReader::mark_device(Mark&& mark) {
  if (Episode* episode = under_way(mark.origin, mark.time)) episode->marked = true;
  add_mark(std::move(mark));
}

void EpisodeReader::fault_fired(const FaultFired& event) {
  const FaultSpec& fault = scenario_.faults[event.fault];
  const std::string effect = to_string(fault.effect);
  mark_device({Mark::Kind::kFault, event.time, event.device, event.origin,
               fault.name.empty() ? effect : fault.name,
               fmt::format("{}, {}{}{}", name_of(fault.call), effect,
                           event.match.empty() ? "" : ", matching ", event.match)});
}

void EpisodeReader::device_incident(const DeviceIncident& event) {
  mark_device({Mark::Kind::kIncident, event.time, event.device, event.origin,
               std::string(name_of(event.kind)), std::string(event.detail)});
}

void EpisodeReader::values_departed(const ValuesDeparted& event) {
  if (Episode* episode = under_way(event.origin, Time::max())) {
    episode->detail = fmt::format("{} from {} on {}: {}", event.tensor, event.operation,
                                  scenario_.device(event.device).name, event.detail);
  }
}

void EpisodeReader::execution_ended(const ExecutionEnded& event) {
  if (!clients_.has(event.origin.client)) return;
  auto entry = under_way_.extract({event.origin.client, event.origin.execution});
  Episode episode = entry ? std::move(entry.mapped()) : Episode{.origin = event.origin};
  episode.began = event.arrived;
  episode.ended = event.ended;
  episode.outcome = event.outcome;
  episode.ran = event.ran;
  episode.fell_back = event.fell_back;
  episode.late = is_late(event, deadline_of(event.origin.client));
  episode.retries = event.retries;
  if (!event.status.ok()) episode.detail = describe_failure(event.status);
  episode.after = event.after;
  if (event.after) episode.after_step = last_step_of(*event.after);
  remember(episode);
  add_episode(std::move(episode));
}

void EpisodeReader::run_ended(const RunEnded& event) {
  for (const auto& [client, executions] : event.stuck) {
    if (!clients_.has(client)) continue;
    for (auto entry = under_way_.lower_bound({client, 0});
         entry != under_way_.end() && entry->first.first == client; ++entry) {
      Episode& episode = entry->second;
      episode.began = std::min(episode.began, event.time);
      episode.ended = event.time;
      episode.outcome = Outcome::kStuck;
      episode.late = deadline_of(client).has_value();
      add_episode(std::move(episode));
    }
    add_mark({Mark::Kind::kStuck, event.time, std::nullopt, Origin{client}, "stuck",
              count_of(executions, "execution") + " never ended"});
  }
  under_way_.clear();
}

}  // namespace nnemu::trace
