#include <algorithm>
#include <span>

#include "emulator/simulation/devices/steps/step_runner.h"

namespace nnemu {
namespace {

// Truncates the step's record to the first `length` after it took its slot.
void cut_short(StepRan& step, Duration length) {
  for (const StepPhase& phase : std::span(kStepPhases).subspan(kFirstPhaseInSlot)) {
    Duration& part = step.phases.*phase.length;
    part = std::min(part, length);
    length -= part;
  }
}

// A missed deadline is persistent if an idle, awake and cold device would have missed it too.
ResultCode kind_of_miss(const StepRan& step, Time deadline) {
  const Duration at_best = step.phases.dispatch + step.phases.fence_wait + step.phases.transfer_in +
                           step.phases.compute + step.phases.transfer_out;
  return at_best > deadline - step.began ? ResultCode::kMissedDeadlinePersistent
                                         : ResultCode::kMissedDeadlineTransient;
}

}  // namespace

Status StepRunner::missed_before_start(const Job& job) const {
  const bool caused_by_waiting = !device_.is_cpu && job.phase_began < *job.deadline;
  return failure(caused_by_waiting ? ResultCode::kMissedDeadlineTransient : ResultCode::kMissedDeadlinePersistent,
                 "the deadline passed before the step could start");
}

void StepRunner::expire(Job& job) {
  slots_.withdraw(job);
  job.status = missed_before_start(job);
  finish(job);
}

void StepRunner::hold_to_deadline(Job& job) {
  const Duration needed = job.record.phases.held() + job.record.phases.transfer_out;
  const Duration left = *job.deadline - device_.now();
  if (needed <= left) return;
  job.status =
      failure(kind_of_miss(job.record, *job.deadline), "the step needed {}, with {} left before its deadline",
              to_string(needed), to_string(left));
  cut_short(job.record, left);
}

void StepRunner::hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply) {
  Job& job = new_job(origin, priority);
  job.hangs = true;
  job.reply = [reply = std::move(reply)](const Answer<ExecutionResult>& answer) { reply(answer.status); };
  job.record.phases.dispatch = work_.draw_dispatch(false);
  approach(job, job.record.phases.dispatch);
}

bool StepRunner::stall(const ExecuteRequest& request) {
  const auto job = std::ranges::find(jobs_, &request, &Job::request);
  if (job == jobs_.end() || job->phase == Phase::kLeaving) return false;
  job->hangs = true;
  if (job->phase == Phase::kHolding) {
    job->void_tickets();
    hold(*job);
    admit_waiting();
  }
  return true;
}

Duration StepRunner::still_held() const {
  Time sum;
  for (const Job* holder : slots_.holders()) sum = saturating_add(sum, device_.now() - holder->phase_began);
  return sum.time_since_epoch();
}

void StepRunner::interrupt(Job& job) {
  if (job.hangs) job.record.phases.compute = kLongestDuration;
  cut_short(job.record, device_.now() - job.phase_began);
  job.record.queue_length = slots_.waiting();
  vacate(job);
}

void StepRunner::reset_after_overrun(Job& job) {
  const Watchdog& watchdog = *device_.spec.watchdog;
  const Status overrun =
      op_failed("a step held its slot for {}, so the watchdog reset the device, which takes {}",
                to_string(watchdog.after), to_string(watchdog.reset));
  device_.report(DeviceIncident::Kind::kWatchdogReset, job.record.origin, overrun.message());
  usable_at_ = saturating_add(device_.now(), watchdog.reset);
  work_.unload_all();
  for (Job* holder : slots_.holders()) {
    interrupt(*holder);
    fail(*holder, overrun);
  }
  admit_waiting();
}

void StepRunner::drop_all() {
  for (Job& job : jobs_) {
    if (job.phase == Phase::kFree) continue;
    if (job.phase == Phase::kWaiting) slots_.withdraw(job);
    if (job.phase == Phase::kHolding) interrupt(job);
    if (job.held_slot) device_.events.send(job.record);
    job.shapes.clear();
    job.reply = nullptr;
    job.fenced.reset();
    recycle(job);
  }
  usable_at_ = {};
  work_.unload_all();
}

}  // namespace nnemu
