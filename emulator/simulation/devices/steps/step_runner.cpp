#include "emulator/simulation/devices/steps/step_runner.h"

#include <algorithm>
#include <span>

#include "emulator/simulation/devices/timing/memory_bus.h"

namespace nnemu {
namespace {

// Truncates the step's record to the first `length` after it took its slot.
void truncate_record(StepRan& step, Duration length) {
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

StepRunner::StepRunner(const DeviceContext& device, StepWork& work, ResourcePool& resources)
    : device_(device),
      work_(work),
      resources_(resources),
      gives_shapes_(device.spec.feature_level >= FeatureLevel::k3),
      gives_timing_(gives_shapes_ && !device.is_cpu),
      blank_record_{.device = device.index},
      slots_(device.spec.slots),
      physical_state_(device) {}

Job& StepRunner::new_job(const Origin& origin, Priority priority) {
  if (spare_jobs_.empty()) spare_jobs_.push_back(&jobs_.emplace_back(Job{.runner = this}));
  Job& job = *spare_jobs_.back();
  spare_jobs_.pop_back();
  job.phase = Phase::kDispatching;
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
  work_.dispatch(job, in_burst);
  if (!step.defect.ok()) {
    job.status = step.defect;
  } else if (resources_.executions_leak()) {
    job.status = resources_.leak_for_execution(request.origin);
  }
  return job;
}

void StepRunner::recycle(Job& job) {
  job.invalidate_handles();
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
    dispatch(job, job.record.phases.dispatch + job.record.phases.transfer_in);
  } else {
    after<&StepRunner::finish>(checked(job.record.phases.dispatch), job);
  }
}

void StepRunner::dispatch(Job& job, Duration delay) {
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
  // Only deadlines that are certain to be missed get a timer. A timer for every deadline would keep the clock
  // running after the work has ended.
  for (Job* job : slots_.take_expiring(usable_at_))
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
  if (job.step != nullptr && !job.hangs) work_.begin(job);
  physical_state_.step_began(job.record);
  // The CPU checks its deadline only between operations, which StepWork::begin() has already done.
  if (job.deadline && !device_.is_cpu) limit_to_deadline(job);
  if (device_.memory_bus != nullptr && job.step != nullptr && !job.hangs && job.status.ok())
    device_.memory_bus->join(&job, now, job.record.phases.held(), job.step->device_model->traffic());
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
    job.slot_free_at = saturating_add(job.phase_began, held);
    after<&StepRunner::release>(checked(held) - (now - job.phase_began), job);
  }
}

// A step is first due to end as if it ran alone, because an action cannot be moved or cancelled. If it has
// shared the memory's bandwidth since, this keeps it in its slot for the work that is left, and returns true.
bool StepRunner::extend_for_memory(Job& job) {
  const Duration left =
      job.status.ok() ? device_.memory_bus->remaining(&job, device_.now()) : Duration::zero();
  if (left == Duration::zero()) return false;
  job.record.phases.memory_wait += left;
  if (job.deadline && !device_.is_cpu) limit_to_deadline(job);
  hold(job);
  admit_waiting();
  return true;
}

void StepRunner::leave_slot(Job& job) {
  job.phase = Phase::kLeaving;
  slots_.release(job);
  physical_state_.step_ended(job.record);
  if (device_.memory_bus != nullptr) device_.memory_bus->leave(&job, device_.now());
}

void StepRunner::release(Job& job) {
  if (device_.memory_bus != nullptr && extend_for_memory(job)) return;
  leave_slot(job);
  if (slots_.waiting() > 0) admit_waiting();
  job.record.queue_length = slots_.waiting();
  if (job.record.phases.transfer_out == Duration::zero()) {
    finish(job);
  } else {
    after<&StepRunner::finish>(checked(job.record.phases.transfer_out), job);
  }
}

void StepRunner::fail(Job& job, Status status) {
  job.invalidate_handles();
  job.phase = Phase::kLeaving;
  job.status = std::move(status);
  after<&StepRunner::finish>(Duration::zero(), job);
}

void StepRunner::finish(Job& job) {
  if (job.status.ok() && job.step != nullptr) work_.end(job);
  if (job.held_slot) device_.events.send(job.record);
  if (job.fenced) return signal_end(job);

  const Reply<Answer<ExecutionResult>> reply = std::move(job.reply);
  reply(take_answer(job));
}

Answer<ExecutionResult> StepRunner::take_answer(Job& job) {
  Answer<ExecutionResult> answer;
  if (!job.status.ok()) {
    answer.status = to_driver_status(job.status.code());
    answer.reason = job.status.message();
  } else if (gives_timing_ && job.request != nullptr && job.request->measure_timing) {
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

void StepRunner::launch_fenced(LoadedStep& step, const FencedRequest& request,
                               Reply<Answer<FencedLaunch>> reply) {
  Job& job = new_job(step, request, false);
  job.fenced = std::make_unique<FencedWork>();
  job.fenced->request = &request;
  job.fenced->launch_reply = std::move(reply);
  after<&StepRunner::reply_to_launch>(checked(job.record.phases.dispatch), job);
}

void StepRunner::reply_to_launch(Job& job) {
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
  const Job::Handle handle = job.handle();
  job.phase_began = device_.now();
  // The extra count keeps the wait from ending before a callback has been registered on every fence.
  job.fenced->fences_awaited = fences.size() + 1;
  for (const SharedFence& fence : fences) {
    fence->on_signal([handle, signalled = fence.get()] {
      if (!handle.valid()) return;
      handle.job->runner->fence_signalled(*handle.job, signalled->state() == Fence::State::kSignalled);
    });
  }
  if (handle.valid()) fence_signalled(job, true);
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
  dispatch(job, job.record.phases.transfer_in);
}

void StepRunner::signal_end(Job& job) {
  const std::unique_ptr<FencedWork> work = std::move(job.fenced);
  const Duration before_fences = job.record.phases.dispatch + job.record.phases.fence_wait;
  Answer<ExecutionResult> answer = take_answer(job);
  FencedTiming timing{answer.value.timing, answer.value.timing};
  if (timing.fenced.in_driver) *timing.fenced.in_driver -= before_fences;
  *work->answer = {answer.status, timing, std::move(answer.reason)};
  work->fence->signal(answer.status == DriverStatus::kNone ? Fence::State::kSignalled : Fence::State::kError);
}

// The miss is transient only if the job reached the device's queue in time. On the CPU it is always
// persistent.
Status StepRunner::missed_before_start(const Job& job) const {
  const bool caused_by_waiting = !device_.is_cpu && job.phase_began < *job.deadline;
  return failure(
      caused_by_waiting ? ResultCode::kMissedDeadlineTransient : ResultCode::kMissedDeadlinePersistent,
      "the deadline passed before the step could start");
}

void StepRunner::expire(Job& job) {
  slots_.remove(job);
  job.status = missed_before_start(job);
  finish(job);
}

// If the step cannot end before its deadline, this marks it as failed and shortens it so that it ends at the
// deadline.
void StepRunner::limit_to_deadline(Job& job) {
  const Duration needed = job.record.phases.held() + job.record.phases.transfer_out;
  const Duration left = *job.deadline - job.phase_began;
  if (needed <= left) return;
  job.status =
      failure(kind_of_miss(job.record, *job.deadline), "the step needed {}, with {} left before its deadline",
              to_string(needed), to_string(left));
  truncate_record(job.record, left);
}

void StepRunner::occupy(const Origin& origin, Priority priority, Duration length,
                        Reply<Answer<ExecutionResult>>&& reply) {
  Job& job = new_job(origin, priority);
  job.reply = std::move(reply);
  job.record.identity = {.operation_count = 1, .first_kind = "CPU work"};
  job.record.phases.compute = length;
  arrive(job);
}

void StepRunner::hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply) {
  Job& job = new_job(origin, priority);
  job.hangs = true;
  job.reply = [reply = std::move(reply)](const Answer<ExecutionResult>& answer) { reply(answer.status); };
  job.record.phases.dispatch = work_.draw_dispatch(false);
  dispatch(job, job.record.phases.dispatch);
}

bool StepRunner::stall(const ExecuteRequest& request) {
  const auto job = std::ranges::find(jobs_, &request, &Job::request);
  if (job == jobs_.end() || job->phase == Phase::kLeaving) return false;
  job->hangs = true;
  if (job->phase == Phase::kHolding) {
    job->invalidate_handles();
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

// Takes a job out of its slot early, and shortens its record to the time that has passed.
void StepRunner::interrupt(Job& job) {
  // A hang has no planned length. The next line reduces this to the time that it really lasted.
  if (job.hangs) job.record.phases.compute = kLongestDuration;
  truncate_record(job.record, device_.now() - job.phase_began);
  job.record.queue_length = slots_.waiting();
  leave_slot(job);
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
    // An application's own work does not run in the driver's process.
    const bool is_own_work = job.step == nullptr && !job.hangs;
    if (job.phase == Phase::kFree || is_own_work) continue;
    if (job.phase == Phase::kWaiting) slots_.remove(job);
    if (job.phase == Phase::kHolding) interrupt(job);
    if (job.held_slot) device_.events.send(job.record);
    job.shapes.clear();
    job.reply = nullptr;
    job.fenced.reset();
    recycle(job);
  }
  usable_at_ = {};
  work_.unload_all();
  admit_waiting();
}

}  // namespace nnemu
