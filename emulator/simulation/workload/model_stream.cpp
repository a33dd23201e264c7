#include "emulator/simulation/workload/model_stream.h"

#include <iterator>
#include <utility>

#include "emulator/models/loaded_model.h"

namespace nnemu {
namespace {

// Returns null if no idle execution can take these inputs.
std::unique_ptr<ReusableExecution> take_idle_execution(CompiledModel& compiled, InputSet& inputs) {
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

}  // namespace

ModelStream::ModelStream(const Setup& setup, InputPools& input_pools, std::unique_ptr<Backend> backend)
    : Stream(setup),
      judge_(setup.services.judge),
      inputs_(input_pools.of(spec_), world_context_.scenario),
      application_(scheduler_, spec_, setup.limits, std::move(backend)),
      copies_may_be_corrupt_(spec_.memory == MemoryPlace::kDevice &&
                             copies_may_be_corrupt(world_context_.scenario)) {}

Task<> ModelStream::execute(Run& run) {
  const StreamRequest& earlier = run.request;
  ExecutionEnded ended = begin(run);
  // Continue from the loop, because otherwise a failure would go down a long chain of streams by recursion.
  if (earlier.failed) co_await Sleep(scheduler_, Duration::zero());
  InputSet& inputs = inputs_.next();
  std::shared_ptr<CompiledModel> compiled;

  for (;; ++ended.retries) {
    count_attempt();
    compiled = application_.current();
    ended.status =
        earlier.failed ? op_failed("the execution of the earlier stream failed") : compiled->status;
    std::unique_ptr<ReusableExecution> reusable = take_idle_execution(*compiled, inputs);
    if (ended.status.ok() && !reusable) {
      auto created = co_await compiled->create_execution(inputs);
      ended.status = created.status();
      if (created.ok()) reusable = std::move(*created);
    }
    ended.ran = ended.status.ok();
    ended.ended = scheduler_.now();

    if (ended.ran) {
      Task<Status> computing =
          spec_.mode == Mode::kFenced ? compute_fenced(*reusable, run) : reusable->compute(run.number);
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

  const bool failed_by_itself = !ended.status.ok() && !earlier.has_failed();
  end(run, ended);

  // Even when this execution will not be retried, the application recompiles for the executions that remain.
  if (failed_by_itself && application_.recompiles() && expects_more()) {
    co_await Sleep(scheduler_, spec_.on_error.backoff);
    co_await application_.recover(compiled);
  }
  co_return Done();
}

Task<Status> ModelStream::compute_fenced(ReusableExecution& execution, Run& run) {
  const auto event = co_await execution.launch(run.number, run.request.event);
  if (!event.ok()) co_return event.status();
  pass_on_fence(run, *event);
  co_return co_await (*event)->wait();
}

void ModelStream::judge_result(ReusableExecution& reusable, ExecutionEnded& ended) {
  std::vector<ValueTaint> taints = judge_.take_taints(ended.origin, reusable.plan());
  if (!ended.status.ok() || !spec_.model->has_values() || !judge_.has_values(taints)) return;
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
  // After a fallback during the execution, the plan no longer says where the steps ran, so it cannot be
  // replayed.
  const bool may_differ = !taints.empty() || spec_.framework != Framework::kNnapi;
  if (may_differ && !reusable.fell_back_while_running()) judge_unsent_inputs(values, ended);
}

// A device or delegate that changes values may be wrong for some inputs and right for others, so the stream
// starts varying its inputs as soon as one takes part. If too few executions remain to send every input, the
// others are checked now by replay, and count towards this execution.
void ModelStream::judge_unsent_inputs(const ExecutionValues& values, ExecutionEnded& ended) {
  const auto is_first_occurrence = [&](ValueTaint::Cause cause, bool& covered) {
    return has_taint(values.taints, cause) && !std::exchange(covered, true);
  };
  const bool numerics = is_first_occurrence(ValueTaint::Cause::kNumerics, numerics_covered_);
  const bool stale_cache = is_first_occurrence(ValueTaint::Cause::kStaleCache, stale_cache_covered_);
  const bool translation = !translation_covered_ && values.plan.translation_may_differ();
  translation_covered_ |= translation;
  if (!numerics && !stale_cache && !translation) return;
  inputs_.start_varying();
  const std::vector<InputSet*> unsent = inputs_.unsent_after(certain_to_begin());
  if (unsent.empty()) return;
  for (const InputSet* inputs : judge_.judge_more_inputs(values, unsent, ended)) {
    if (inputs_.mark_verified(*inputs)) ++ended.new_inputs;
  }
}

}  // namespace nnemu
