#pragma once

#include <deque>
#include <vector>

#include "emulator/simulation/devices/steps/slots.h"
#include "emulator/simulation/devices/steps/step_work.h"
#include "emulator/simulation/devices/timing/physical_state.h"
#include "emulator/simulation/loop/loop.h"

namespace nnemu {

// Moves steps through a device in virtual time. A step passes through these stages:
//
//   dispatch -> wait for fences -> transfer inputs -> wait for a slot
//            -> hold the slot -> transfer outputs -> reply
//
// A stage that takes no time schedules no action on the loop, but the reply is always sent from the loop. A
// step without fences or errors allocates no memory.
class StepRunner {
 public:
  StepRunner(const DeviceContext& device, StepWork& work, ResourcePool& resources);

  // `step` and `request` must stay alive until the work ends.
  void launch(LoadedStep& step, const ExecuteRequest& request, bool in_burst,
              Reply<Answer<ExecutionResult>>&& reply);
  void launch_fenced(LoadedStep& step, const FencedRequest& request, Reply<Answer<FencedLaunch>> reply);

  // These implement occupy(), hang(), stall() and kill() of VirtualDevice.
  void occupy(const Origin& origin, Priority priority, Duration length,
              Reply<Answer<ExecutionResult>>&& reply);
  void hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply);
  bool stall(const ExecuteRequest& request);
  void drop_all();

  // Returns the total time that the steps now in slots have held them.
  Duration still_held() const;

  const Slots& slots() const { return slots_; }
  const PhysicalState& physical_state() const { return physical_state_; }

 private:
  using Phase = Job::Phase;

  // Calls `Next` with the job after the delay, unless the job's handles have been invalidated by then.
  template <void (StepRunner::*Next)(Job&)>
  void after(Duration delay, Job& job);

  Duration checked(Duration part) const { return checked_duration(part, "one step on", device_.spec); }

  Job& new_job(const Origin& origin, Priority priority);
  Job& new_job(LoadedStep& step, const ExecuteRequest& request, bool in_burst);
  void recycle(Job& job);

  void dispatch(Job& job, Duration delay);
  void arrive(Job& job);
  void wait(Job& job);
  void admit_waiting();
  void start(Job& job);
  void hold(Job& job);
  bool extend_for_memory(Job& job);
  void leave_slot(Job& job);
  void release(Job& job);
  void finish(Job& job);
  Answer<ExecutionResult> take_answer(Job& job);  // Also recycles the job.
  void fail(Job& job, Status status);

  void reply_to_launch(Job& job);
  void await_fences(Job& job);
  void fence_signalled(Job& job, bool cleanly);
  void signal_end(Job& job);

  void limit_to_deadline(Job& job);
  void expire(Job& job);
  Status missed_before_start(const Job& job) const;
  void interrupt(Job& job);
  void reset_after_overrun(Job& job);

  const DeviceContext& device_;
  StepWork& work_;
  ResourcePool& resources_;
  // True if the driver's feature level lets it report output shapes.
  bool gives_shapes_;
  // True if the driver can report how long an execution took, which the CPU never does.
  bool gives_timing_;
  StepRan blank_record_;  // Copying this is faster than clearing a record in place.
  Slots slots_;
  PhysicalState physical_state_;
  Time usable_at_;  // After a watchdog reset, the device is unusable until this time.
  // The time of the last admit_waiting() that was scheduled, so that each reset schedules it only once.
  Time admission_due_;
  std::deque<Job> jobs_;
  std::vector<Job*> spare_jobs_;
};

template <void (StepRunner::*Next)(Job&)>
void StepRunner::after(Duration delay, Job& job) {
  const auto run = [](void* scheduled, std::uint64_t epoch) {
    const Job::Handle handle{static_cast<Job*>(scheduled), epoch};
    if (handle.valid()) (handle.job->runner->*Next)(*handle.job);
  };
  device_.scheduler.schedule_call(delay, run, &job, job.epoch);
}

}  // namespace nnemu
