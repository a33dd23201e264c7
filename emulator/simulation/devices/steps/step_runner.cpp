#include "emulator/simulation/devices/steps/step_runner.h"

namespace nnemu {

StepRunner::StepRunner(const DeviceContext& device, StepWork& work, ResourcePool& resources)
    : device_(device),
      work_(work),
      resources_(resources),
      gives_shapes_(device.spec.feature_level >= FeatureLevel::k3),
      gives_timing_(gives_shapes_ && !device.is_cpu),
      blank_record_{.device = device.index},
      slots_(device.spec.slots),
      condition_(device) {}

Job& StepRunner::new_job(const Origin& origin, Priority priority) {
  if (spare_jobs_.empty()) spare_jobs_.push_back(&jobs_.emplace_back(Job{.runner = this}));
  Job& job = *spare_jobs_.back();
  spare_jobs_.pop_back();
  job.phase = Phase::kApproaching;
  job.priority = priority;
  job.record = blank_record_;
  job.record.origin = origin;
  job.record.began = device_.now();
  return job;
}

Job& StepRunner::new_job(LoadedStep& step, const ExecuteRequest& request, bool in_burst) {
  Job& job = new_job(request.origin, step.priority);
  job.step = &step;
  job.request = &request;
  if (request.deadline && device_.spec.honours_deadlines) job.deadline = request.deadline;
  work_.approach(job, in_burst);
  if (!step.defect.ok()) {
    job.status = step.defect;
  } else if (resources_.executions_leak()) {
    job.status = resources_.leak_for_execution(request.origin);
  }
  return job;
}

void StepRunner::recycle(Job& job) {
  job.void_tickets();
  job.phase = Phase::kFree;
  job.step = nullptr;
  job.request = nullptr;
  job.hangs = job.held_slot = false;
  job.deadline.reset();
  if (!job.status.ok()) job.status = {};
  spare_jobs_.push_back(&job);
}

void StepRunner::launch(LoadedStep& step, const ExecuteRequest& request, bool in_burst,
                        Reply<Answer<ExecutionResult>>&& reply) {
  Job& job = new_job(step, request, in_burst);
  job.reply = std::move(reply);
  if (job.status.ok()) {
    approach(job, job.record.phases.dispatch + job.record.phases.transfer_in);
  } else {
    after<&StepRunner::finish>(checked(job.record.phases.dispatch), job);
  }
}

void StepRunner::approach(Job& job, Duration delay) {
  if (delay == Duration::zero()) {
    arrive(job);
  } else {
    after<&StepRunner::arrive>(checked(delay), job);
  }
}

void StepRunner::arrive(Job& job) {
  job.phase_began = device_.now();
  if (slots_.has_free() && slots_.waiting() == 0 && job.phase_began >= usable_at_) {
    start(job);
  } else {
    wait(job);
  }
}

void StepRunner::wait(Job& job) {
  const std::optional<std::uint32_t>& limit = device_.spec.queue;
  if (limit && slots_.waiting() >= *limit && !job.hangs) {
    Status full = failure(ResultCode::kResourceExhaustedTransient, "its queue of {} is full", *limit);
    device_.report(DeviceIncident::Kind::kQueueFull, job.record.origin, full.message());
    return fail(job, std::move(full));
  }
  job.phase = Phase::kWaiting;
  slots_.enqueue(job);
  admit_waiting();
}

void StepRunner::admit_waiting() {
  const Time now = device_.now();
  if (now >= usable_at_) {
    while (slots_.waiting() > 0 && slots_.has_free()) start(slots_.dequeue());
  } else if (slots_.waiting() > 0 && admission_due_ != usable_at_) {
    admission_due_ = usable_at_;
    device_.scheduler.schedule(usable_at_ - now, [this] { admit_waiting(); });
  }
  if (!slots_.has_deadlines()) return;
  // Only deadlines that are certain to be missed get a timer. A timer for every deadline would keep the clock running after the work has ended.
  for (Job* job : slots_.take_doomed(usable_at_))
    after<&StepRunner::expire>(std::max(*job->deadline, now) - now, *job);
}

void StepRunner::start(Job& job) {
  const Time now = device_.now();
  job.record.phases.slot_wait = now - job.phase_began;
  if (job.deadline && now >= *job.deadline) return fail(job, missed_before_start(job));

  job.phase = Phase::kHolding;
  job.phase_began = now;
  job.held_slot = true;
  slots_.take(job);
  if (!job.hangs) work_.begin(job);
  condition_.step_began(job.record);
  if (job.deadline && !device_.is_cpu) hold_to_deadline(job);
  hold(job);
}

void StepRunner::hold(Job& job) {
  const Time now = device_.now();
  const Duration held = job.record.phases.held();
  const std::optional<Watchdog>& watchdog = device_.spec.watchdog;
  if (watchdog && (job.hangs || held > watchdog->after)) {
    job.slot_free_at = saturating_add(job.phase_began, watchdog->after);
    after<&StepRunner::reset_after_overrun>(job.slot_free_at - now, job);
  } else if (job.hangs) {
    job.slot_free_at = Time::max();
  } else {
    job.slot_free_at = saturating_add(now, held);
    after<&StepRunner::release>(checked(held), job);
  }
}

void StepRunner::vacate(Job& job) {
  job.phase = Phase::kLeaving;
  slots_.give_up(job);
  condition_.step_ended();
}

void StepRunner::release(Job& job) {
  vacate(job);
  if (slots_.waiting() > 0) admit_waiting();
  job.record.queue_length = slots_.waiting();
  if (job.record.phases.transfer_out == Duration::zero()) {
    finish(job);
  } else {
    after<&StepRunner::finish>(checked(job.record.phases.transfer_out), job);
  }
}

void StepRunner::fail(Job& job, Status status) {
  job.void_tickets();
  job.phase = Phase::kLeaving;
  job.status = std::move(status);
  after<&StepRunner::finish>(Duration::zero(), job);
}

void StepRunner::finish(Job& job) {
  if (job.status.ok()) work_.end(job);
  if (job.held_slot) device_.events.send(job.record);
  if (job.fenced) return signal_end(job);

  const Reply<Answer<ExecutionResult>> reply = std::move(job.reply);
  reply(conclude(job));
}

Answer<ExecutionResult> StepRunner::conclude(Job& job) {
  Answer<ExecutionResult> answer;
  if (!job.status.ok()) {
    answer.status = to_driver_status(job.status.code());
    answer.reason = job.status.message();
  } else if (job.request->measure_timing && gives_timing_) {
    answer.value.timing = {job.record.phases.held(), device_.now() - job.record.began};
  }
  if (!job.shapes.empty()) {
    const bool wanted = job.status.ok() || answer.status == DriverStatus::kOutputInsufficientSize;
    if (wanted && gives_shapes_) answer.value.shapes.swap(job.shapes);
    job.shapes.clear();
  }
  recycle(job);
  return answer;
}

}  // namespace nnemu
