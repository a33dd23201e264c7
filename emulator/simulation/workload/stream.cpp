#include "emulator/simulation/workload/stream.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "emulator/models/loaded_model.h"
#include "emulator/simulation/loop/loop.h"

namespace nnemu {
namespace {

std::uint64_t max_in_flight(const StreamSpec& stream) {
  const bool overlaps =
      (stream.mode == Mode::kAsync || stream.mode == Mode::kFenced) && (stream.every || stream.after);
  return overlaps ? stream.max_in_flight : 1;
}

}  // namespace

Stream::Stream(const StreamServices& services, InputPools& input_pools, WorkloadLimits& limits,
               ClientIndex client, std::unique_ptr<Backend> backend)
    : world_context_(services.world_context),
      scheduler_(world_context_.scheduler),
      runtime_(services.runtime),
      judge_(services.judge),
      client_(client),
      spec_(world_context_.scenario.workload[position(client)]),
      arrivals_(world_context_.scenario.seed, "arrivals", spec_.name),
      inputs_(input_pools.of(spec_), world_context_.scenario),
      limits_(limits),
      application_(scheduler_, spec_, limits_, std::move(backend)),
      copies_may_be_corrupt_(spec_.memory == MemoryPlace::kDevice &&
                             copies_may_be_corrupt(world_context_.scenario)) {}

Task<> Stream::run() {
  co_await Sleep(scheduler_, spec_.start);
  co_await application_.launch();
  const std::uint64_t limit = max_in_flight(spec_);
  Time ready = scheduler_.now();
  StageResult earlier{ready};

  for (std::uint64_t number = 1; number <= spec_.count; ++number) {
    const bool restarts = spec_.restart_every && number > 1 && (number - 1) % *spec_.restart_every == 0;
    if (spec_.after) {
      while (!earlier_results_.contains(number)) co_await progress_.wait();
      earlier = std::move(earlier_results_.extract(number).mapped());
      limits_.remove_from_backlog();
      // Only a fenced execution can pass the fence on to its driver, so any other waits for it here.
      if (earlier.event && spec_.mode != Mode::kFenced) {
        const bool succeeded = co_await Signal(*earlier.event->ended());
        earlier.failed = !succeeded;
      }
    } else if (spec_.every && number > 1) {
      const Duration gap = checked_duration(spec_.every->draw(arrivals_), "a pause of", spec_);
      earlier.arrived = saturating_add(earlier.arrived, gap);
      if (earlier.arrived > scheduler_.now()) co_await Sleep(scheduler_, earlier.arrived - scheduler_.now());
    }
    // A restart waits until every execution has ended.
    while (in_flight_ >= (restarts ? 1 : limit)) co_await progress_.wait();
    if (restarts) {
      co_await application_.launch();
      ready = scheduler_.now();
    }
    // No requests arrive while an application is still starting. A later stage is different: its frame has
    // already arrived at the first stage, and waits for the compilation.
    if (!spec_.after) earlier.arrived = spec_.every ? std::max(earlier.arrived, ready) : scheduler_.now();

    if (limit == 1) {
      co_await execute(number, earlier);
    } else {
      runtime_.background().start(execute_and_notify(number, earlier));
    }
  }
  while (in_flight_ > 0) co_await progress_.wait();
  application_.exit();
  co_return Done();
}

Task<> Stream::execute_and_notify(std::uint64_t number, StageResult earlier) {
  ++in_flight_;
  limits_.add_in_flight(spec_);
  co_await execute(number, std::move(earlier));
  --in_flight_;
  limits_.remove_in_flight();
  progress_.notify();
  co_return Done();
}

Task<> Stream::execute(std::uint64_t number, StageResult earlier) {
  ExecutionEnded ended{.origin = {client_, number}, .arrived = earlier.arrived};
  world_context_.events.send(ExecutionBegan{ended.origin, ended.arrived});
  if (spec_.after) ended.after = Origin{static_cast<ClientIndex>(*spec_.after), number};
  // Continue from the loop, because otherwise a failure would propagate down a long chain of stages by
  // recursion.
  if (earlier.failed) co_await Sleep(scheduler_, Duration::zero());
  InputSet& inputs = inputs_.next();
  ++started_;
  bool later_stages_notified = false;
  std::shared_ptr<CompiledModel> compiled;

  for (;; ++ended.retries) {
    limits_.count_attempt(spec_, unfinished(), scheduler_.now());
    compiled = application_.current();
    ended.status = earlier.failed ? op_failed("the execution of the earlier stage failed") : compiled->status;
    std::unique_ptr<ReusableExecution> reusable = take_idle_execution(*compiled, inputs);
    if (ended.status.ok() && !reusable) {
      auto created = co_await compiled->create_execution(inputs, inputs_.varies());
      ended.status = created.status();
      if (created.ok()) reusable = std::move(*created);
    }
    ended.ran = ended.status.ok();
    ended.ended = scheduler_.now();

    if (ended.ran) {
      Task<Status> computing = spec_.mode == Mode::kFenced
                                   ? compute_fenced(*reusable, number, earlier, later_stages_notified)
                                   : reusable->compute(number);
      ended.status = co_await computing;
      ended.ended = scheduler_.now();
      ended.fell_back |= reusable->fell_back();
      if (spec_.mode == Mode::kAsync && !ended.status.ok()) ended.status = narrowed_for_event(ended.status);
      if (ended.status.ok() && reusable->must_fetch_outputs())
        ended.status = co_await reusable->fetch_outputs();
      judge_result(*reusable, ended);
    }
    if (reusable) compiled->idle_executions.push_back(std::move(reusable));

    if (ended.status.ok() || earlier.has_failed() || ended.retries == spec_.on_error.retry) break;
    co_await Sleep(scheduler_, spec_.on_error.backoff);
    co_await application_.recover(compiled);
  }

  if (!ended.status.ok()) ended.outcome = Outcome::kFailed;
  ++ended_;
  world_context_.events.send(ended);
  if (!later_stages_notified && !later_stages_.empty())
    notify_later_stages(number, {earlier.arrived, nullptr, !ended.status.ok()});

  // Even when this execution will not be retried, the application recompiles for the executions that remain.
  if (!ended.status.ok() && !earlier.has_failed() && application_.recompiles() && unfinished() > 0) {
    co_await Sleep(scheduler_, spec_.on_error.backoff);
    co_await application_.recover(compiled);
  }
  co_return Done();
}

// Returns null if no idle execution can take these inputs.
std::unique_ptr<ReusableExecution> Stream::take_idle_execution(CompiledModel& compiled, InputSet& inputs) {
  std::vector<std::unique_ptr<ReusableExecution>>& idle = compiled.idle_executions;
  for (auto each = idle.rbegin(); each != idle.rend(); ++each) {
    if (!(*each)->can_take(inputs)) continue;
    std::unique_ptr<ReusableExecution> taken = std::move(*each);
    idle.erase(std::prev(each.base()));
    if (&taken->inputs() != &inputs) taken->change_inputs(inputs);
    return taken;
  }
  return nullptr;
}

void Stream::judge_result(ReusableExecution& reusable, ExecutionEnded& ended) {
  std::vector<ValueTaint> taints = judge_.take_taints(ended.origin, reusable.plan());
  if (!ended.status.ok() || !judge_.has_values(taints)) return;
  if (ended.origin.execution == 1 && world_context_.events.has_readers<OutputsProduced>()) {
    // The first execution's outputs are sent without the recurrent states that follow them.
    OutputsProduced produced{client_, reusable.read_outputs()};
    produced.outputs.resize(spec_.model->outputs.size());
    world_context_.events.send(produced);
  }

  // A content hash describes what the device wrote, so it misses corruption in a later copy.
  std::span<const Value> hashed_outputs = reusable.hashed_outputs();
  if (const Connection* owner = copies_may_be_corrupt_ ? reusable.memory_owner() : nullptr) {
    taints.push_back({.cause = ValueTaint::Cause::kCopy, .device = owner->index()});
    hashed_outputs = {};
  }
  const ExecutionValues values{reusable.plan(), taints, &reusable.inputs(),
                               [&] { return reusable.read_outputs(); }, hashed_outputs};
  judge_.judge(values, ended);
  if (ended.verified && inputs_.mark_verified(reusable.inputs())) ++ended.new_inputs;
  // After a fallback, the plan no longer says where the steps ran, so it cannot be replayed.
  const bool may_differ = !taints.empty() || spec_.framework != Framework::kNnapi;
  if (may_differ && !reusable.fell_back()) judge_unsent_inputs(values, ended);
}

// A device or delegate that changes values may be wrong for some inputs and right for others, so the stream
// starts varying its inputs as soon as one takes part. If too few executions remain to send every input, the
// others are checked now by replay, and count towards this execution.
void Stream::judge_unsent_inputs(const ExecutionValues& values, ExecutionEnded& ended) {
  const auto is_first_occurrence = [&](ValueTaint::Cause cause, bool& covered) {
    return has_taint(values.taints, cause) && !std::exchange(covered, true);
  };
  const bool numerics = is_first_occurrence(ValueTaint::Cause::kNumerics, numerics_covered_);
  const bool stale_cache = is_first_occurrence(ValueTaint::Cause::kStaleCache, stale_cache_covered_);
  const bool translation = !translation_covered_ && values.plan.translation_may_differ();
  translation_covered_ |= translation;
  if (!numerics && !stale_cache && !translation) return;
  inputs_.start_varying();
  const std::vector<InputSet*> unsent = inputs_.unsent_after(spec_.count - started_);
  if (unsent.empty()) return;
  for (const InputSet* inputs : judge_.judge_more_inputs(values, unsent, ended)) {
    if (inputs_.mark_verified(*inputs)) ++ended.new_inputs;
  }
}

Task<Status> Stream::compute_fenced(ReusableExecution& execution, std::uint64_t number,
                                    const StageResult& earlier, bool& later_stages_notified) {
  const auto event = co_await execution.launch(number, earlier.event);
  if (!event.ok()) co_return event.status();
  if (!std::exchange(later_stages_notified, true)) notify_later_stages(number, {earlier.arrived, *event});
  co_return co_await (*event)->wait();
}

void Stream::notify_later_stages(std::uint64_t number, const StageResult& earlier) {
  for (Stream* later_stage : later_stages_) {
    if (number > later_stage->spec_.count) continue;
    later_stage->earlier_results_[number] = earlier;
    limits_.add_to_backlog(later_stage->spec_);
    later_stage->progress_.notify();
  }
}

std::optional<std::string> Stream::describe_wait() const {
  if (!spec_.after || unfinished() == 0) return std::nullopt;
  return fmt::format("{} waits on the {} of {}", spec_.name,
                     spec_.mode == Mode::kFenced ? "fences" : "results",
                     world_context_.scenario.workload[*spec_.after].name);
}

}  // namespace nnemu
