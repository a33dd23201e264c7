#include <algorithm>

#include "runtime/execution/computation.h"

namespace nnemu {
namespace {

// Ends as `last` does, but not before `earlier`. A driver that dies fails its fence at once, while the steps
// before its own may still be using the execution's buffers.
SharedFence not_before(const SharedFence& earlier, const SharedFence& last) {
  if (!earlier || !earlier->pending()) return last;
  if (!last) return earlier;
  auto both = std::make_shared<Fence>();
  last->on_signal([earlier, both, ended = last.get()] {
    earlier->on_signal([both, state = ended->state()] { both->signal(state); });
  });
  return both;
}

}  // namespace

Task<Status> wait_for_all(std::vector<SharedFence> fences) {
  for (const SharedFence& fence : fences) {
    const bool clean = co_await Signal(*fence);
    if (!clean) co_return op_failed("a fence that the execution waits for ended in error");
  }
  co_return Status();
}

Task<Status> Computation::launch(std::vector<SharedFence> dependencies,
                                 std::optional<Duration> timeout_after_fences) {
  fenced_ = true;
  next_waits_for_ = dependencies;
  timeout_after_fences_ = timeout_after_fences;
  Ending ending = set_up();
  if (ending.status.ok()) ending = co_await run_block(plan_.main);
  if (ending.status.ok()) co_return Status();

  // Steps already launched still use the buffers.
  if (const SharedFence fence = std::exchange(last_launch_, {}).fence) co_await Signal(*fence);
  Status status = ending.status;
  if (ending.can_retry_on_cpu && compilation_.allows_fallback()) {
    status = co_await wait_for_all(dependencies);
    if (status.ok()) status = co_await fall_back_in_full(ending);
  }
  if (status.code() == ResultCode::kOutputInsufficientSize) co_return op_failed("{}", status.message());
  co_return status;
}

Task<Computation::Ending> Computation::launch_step(const Block& block, const Step& step) {
  if (step.device->is_cpu() || step.device->level() < FeatureLevel::k4) {
    const Status waited = co_await wait_for_all(std::exchange(next_waits_for_, {}));
    if (!waited.ok()) co_return failure_of(step, waited);
    last_launch_ = {};
    if (timeout_after_fences_) {
      deadline_ =
          std::min(deadline_.value_or(Time::max()), saturating_add(scheduler_.now(), *timeout_after_fences_));
    }
    Executed answer = co_await execute(block, step);
    co_return co_await settle(block, step, std::move(answer));
  }

  Frame& frame = workspace_.frame(block);
  StepCall& call = workspace_.call(step);
  bind(step, frame, call);
  call.request.wait_for = std::exchange(next_waits_for_, {});
  call.request.timeout_after_fences = timeout_after_fences_;
  Result<FencedLaunch> launched = co_await step.device->execute_fenced(*route_to(step).model, call.request);
  if (!launched.ok()) co_return failure_of(step, launched.status());
  launched->fence = not_before(last_launch_.fence, launched->fence);
  last_launch_ = std::move(*launched);
  const SharedFence fence = last_launch_.fence;
  if (!fence) co_return Ending();
  next_waits_for_.push_back(fence);

  // Android must copy such an output back to the application, so it cannot return before the work ends.
  const auto is_pointer = [&](BoundaryIndex output) { return frame.values[output]->is_pointer; };
  if (std::ranges::any_of(step.outputs, is_pointer)) {
    const bool clean = co_await Signal(*fence);
    if (!clean)
      co_return failure_of(step, op_failed("the fence of a step on {} ended in error", step.device->name()));
  }
  co_return Ending();
}

}  // namespace nnemu
