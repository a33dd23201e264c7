#include "emulator/simulation/devices/steps/step_runner.h"

namespace nnemu {

void StepRunner::launch_fenced(LoadedStep& step, const FencedRequest& request,
                               Reply<Answer<FencedLaunch>> reply) {
  Job& job = new_job(step, request, false);
  job.fenced = std::make_unique<FencedWork>();
  job.fenced->request = &request;
  job.fenced->launch_reply = std::move(reply);
  after<&StepRunner::answer_launch>(checked(job.record.phases.dispatch), job);
}

void StepRunner::answer_launch(Job& job) {
  const Reply<Answer<FencedLaunch>> reply = std::exchange(job.fenced->launch_reply, {});
  Answer<FencedLaunch> answer{to_driver_status(job.status.code()), {}, std::string(job.status.message())};
  if (job.status.ok()) {
    answer.value = {job.fenced->fence, [ending = job.fenced->answer] { return *ending; }};
    await_fences(job);
  } else {
    job.fenced.reset();
    recycle(job);
  }
  reply(std::move(answer));
}

void StepRunner::await_fences(Job& job) {
  const std::vector<SharedFence>& fences = job.fenced->request->wait_for;
  const Job::Ticket ticket = job.ticket();
  job.phase_began = device_.now();
  // The extra count keeps the wait from ending before a callback has been registered on every fence.
  job.fenced->fences_awaited = fences.size() + 1;
  for (const SharedFence& fence : fences) {
    fence->on_signal([ticket, signalled = fence.get()] {
      if (!ticket.valid()) return;
      ticket.job->runner->fence_signalled(*ticket.job, signalled->state() == Fence::State::kSignalled);
    });
  }
  if (ticket.valid()) fence_signalled(job, true);
}

void StepRunner::fence_signalled(Job& job, bool cleanly) {
  if (!cleanly) return fail(job, op_failed("a fence that it waited for ended in error"));
  if (--job.fenced->fences_awaited > 0) return;

  const Time now = device_.now();
  job.record.phases.fence_wait = now - job.phase_began;
  const std::optional<Duration>& timeout = job.fenced->request->timeout_after_fences;
  if (timeout && device_.spec.honours_deadlines) {
    job.deadline = std::min(job.deadline.value_or(Time::max()), saturating_add(now, *timeout));
  }
  approach(job, job.record.phases.transfer_in);
}

void StepRunner::signal_end(Job& job) {
  const std::unique_ptr<FencedWork> work = std::move(job.fenced);
  const Duration before_fences = job.record.phases.dispatch + job.record.phases.fence_wait;
  Answer<ExecutionResult> answer = conclude(job);
  FencedTiming timing{answer.value.timing, answer.value.timing};
  if (timing.fenced.in_driver) *timing.fenced.in_driver -= before_fences;
  *work->answer = {answer.status, timing, std::move(answer.reason)};
  work->fence->signal(answer.status == DriverStatus::kNone ? Fence::State::kSignalled : Fence::State::kError);
}

}  // namespace nnemu
