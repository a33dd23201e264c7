#include "emulator/workload/stream.h"

#include <algorithm>

#include "emulator/loop/too_long.h"

namespace nnemu {
namespace {

bool outputs_may_go_stale(const Scenario& scenario) {
  return std::ranges::any_of(scenario.faults, [](const FaultSpec& fault) {
    const auto* corrupt = std::get_if<Corrupt>(&fault.effect);
    return corrupt != nullptr && *corrupt == Corrupt::kStale;
  });
}

std::uint64_t most_in_flight(const StreamSpec& stream) {
  const bool overlaps =
      (stream.mode == Mode::kAsync || stream.mode == Mode::kFenced) && (stream.every || stream.after);
  return overlaps ? stream.max_in_flight : 1;
}

}  // namespace

Stream::Stream(const Surroundings& surroundings, Runtime& runtime, Suspects& suspects, WorkloadLimits& limits,
               ClientIndex client, std::string cache_directory)
    : surroundings_(surroundings),
      scheduler_(surroundings.scheduler),
      runtime_(runtime),
      suspects_(suspects),
      client_(client),
      spec_(surroundings.scenario.workload[position(client)]),
      arrivals_(surroundings.scenario.seed, "arrivals", spec_.name),
      limits_(limits),
      application_(runtime, spec_, limits_, client, std::move(cache_directory)),
      judge_(surroundings, spec_) {
  stimuli_.emplace_back(surroundings, spec_, 0);
  if (outputs_may_go_stale(surroundings.scenario)) stimuli_.emplace_back(surroundings, spec_, 1);
}

Task<> Stream::run() {
  co_await Sleep(scheduler_, spec_.start);
  co_await application_.launch();
  const std::uint64_t limit = most_in_flight(spec_);
  Time ready = scheduler_.now();
  Cue cue{ready};

  for (std::uint64_t number = 1; number <= spec_.count; ++number) {
    const bool restarts = spec_.restart_every && number > 1 && (number - 1) % *spec_.restart_every == 0;
    if (spec_.after) {
      while (!cues_.contains(number)) co_await doorbell_.ring_heard();
      cue = std::move(cues_.extract(number).mapped());
      limits_.remove_from_backlog();
    } else if (spec_.every && number > 1) {
      const Duration gap = unless_too_long(spec_.every->draw(arrivals_), "a pause of", spec_);
      cue.arrived = saturating_add(cue.arrived, gap);
      if (cue.arrived > scheduler_.now()) co_await Sleep(scheduler_, cue.arrived - scheduler_.now());
    }
    while (in_flight_ >= (restarts ? 1 : limit)) co_await doorbell_.ring_heard();
    if (restarts) {
      co_await application_.launch();
      ready = scheduler_.now();
    }
    // Nothing arrives at an application that is still starting.
    cue.arrived = spec_.after || spec_.every ? std::max(cue.arrived, ready) : scheduler_.now();

    if (limit == 1) {
      co_await execute(number, cue);
    } else {
      runtime_.background().start(execute_and_ring(number, cue));
    }
  }
  while (in_flight_ > 0) co_await doorbell_.ring_heard();
  application_.exit();
  co_return Done();
}

Task<> Stream::execute_and_ring(std::uint64_t number, Cue cue) {
  ++in_flight_;
  limits_.add_in_flight(spec_);
  co_await execute(number, std::move(cue));
  --in_flight_;
  limits_.remove_in_flight();
  doorbell_.ring();
  co_return Done();
}

Task<> Stream::execute(std::uint64_t number, Cue cue) {
  ExecutionEnded ended{.origin = {client_, number}, .arrived = cue.arrived};
  if (spec_.after) ended.after = Origin{static_cast<ClientIndex>(*spec_.after), number};
  // From the loop, or a failure would pass down a long chain of followers in one deep call.
  if (cue.failed) co_await Sleep(scheduler_, Duration::zero());
  const std::size_t variant = (number - 1) % stimuli_.size();
  bool followers_cued = false;
  std::shared_ptr<Compiled> compiled;

  for (;; ++ended.retries) {
    limits_.count_attempt(spec_, unfinished(), scheduler_.now());
    compiled = application_.current();
    ended.status = cue.failed ? op_failed("the execution that it follows failed") : compiled->status;
    std::vector<std::unique_ptr<Lane>>& idle = compiled->idle_lanes[variant];
    if (ended.status.ok() && idle.empty()) {
      auto created = co_await Lane::create(compiled->compilation, spec_, surroundings_.scenario.values,
                                           stimuli_[variant], limits_);
      ended.status = created.status();
      if (created.ok()) idle.push_back(std::move(*created));
    }
    ended.ran = ended.status.ok();
    ended.ended = scheduler_.now();

    if (ended.ran) {
      std::unique_ptr<Lane> lane = std::move(idle.back());
      idle.pop_back();
      Execution& execution = lane->execution();
      execution.set_number(number);
      lane->spoil_outputs();
      Task<Status> computing = spec_.mode == Mode::kFenced
                                   ? compute_fenced(execution, number, cue, followers_cued)
                                   : execution.compute(compiled->burst ? &*compiled->burst : nullptr);
      ended.status = co_await computing;
      ended.ended = scheduler_.now();
      ended.fell_back |= execution.fell_back();
      if (spec_.mode == Mode::kAsync && !ended.status.ok()) ended.status = narrowed_for_event(ended.status);
      if (ended.status.ok() && lane->outputs_are_on_a_device()) ended.status = co_await lane->fetch_outputs();
      const std::vector<Suspect> suspects = suspects_.take(ended.origin);
      if (ended.status.ok()) judge_.judge(*lane, stimuli_[variant], suspects, ended);
      idle.push_back(std::move(lane));
    }

    if (ended.status.ok() || cue.leader_failed() || ended.retries == spec_.on_error.retry) break;
    co_await Sleep(scheduler_, spec_.on_error.backoff);
    co_await application_.recover(compiled);
  }

  if (!ended.status.ok()) ended.outcome = Outcome::kFailed;
  ended.late = ended.ran && spec_.deadline && ended.ended - ended.arrived > *spec_.deadline;
  ++ended_;
  surroundings_.events.execution_ended(ended);
  if (!followers_cued && !followers_.empty())
    cue_followers(number, {cue.arrived, nullptr, !ended.status.ok()});

  if (!ended.status.ok() && !cue.leader_failed() && application_.recompiles() && unfinished() > 0) {
    co_await Sleep(scheduler_, spec_.on_error.backoff);
    co_await application_.recover(compiled);
  }
  co_return Done();
}

Task<Status> Stream::compute_fenced(Execution& execution, std::uint64_t number, const Cue& cue,
                                    bool& followers_cued) {
  std::vector<std::shared_ptr<Event>> dependencies;
  if (cue.event) dependencies.push_back(cue.event);
  const auto event = co_await execution.start_compute_after(std::move(dependencies), Duration::zero());
  if (!event.ok()) co_return event.status();
  if (!std::exchange(followers_cued, true)) cue_followers(number, {cue.arrived, *event});
  co_return co_await (*event)->wait();
}

void Stream::cue_followers(std::uint64_t number, const Cue& cue) {
  for (Stream* follower : followers_) {
    if (number > follower->spec_.count) continue;
    follower->cues_[number] = cue;
    limits_.add_to_backlog(follower->spec_);
    follower->doorbell_.ring();
  }
}

std::optional<std::string> Stream::describe_wait() const {
  if (!spec_.after || unfinished() == 0) return std::nullopt;
  return fmt::format("{} waits on the fences of {}", spec_.name,
                     surroundings_.scenario.workload[*spec_.after].name);
}

}  // namespace nnemu
