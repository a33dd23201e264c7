#include "emulator/simulation/workload/pipeline.h"

#include <coroutine>
#include <cstddef>
#include <utility>

#include "emulator/simulation/loop/loop.h"

namespace nnemu {
namespace {

// Suspends a task while work holds a slot of a device. The result is false if a watchdog ended the work.
struct SlotHeld : std::suspend_always {
  VirtualDevice& device;
  Origin origin;
  Priority priority;
  Duration length;
  DriverStatus status = DriverStatus::kNone;
  std::coroutine_handle<> waiter;

  void await_suspend(std::coroutine_handle<> suspended) {
    waiter = suspended;
    device.occupy(origin, priority, length, [this](const Answer<ExecutionResult>& answer) {
      status = answer.status;
      waiter.resume();
    });
  }
  bool await_resume() const { return status == DriverStatus::kNone; }
};

}  // namespace

void Pipeline::set_stages(std::vector<Stream*> stages) {
  stages_ = std::move(stages);
  for (Stream* stage : stages_) {
    const std::vector<std::size_t>& after = stage->spec_.stage->after;
    for (const std::size_t earlier : after) stages_[earlier]->add_follower(*stage);
    if (!after.empty()) continue;
    first_stages_.push_back(stage);
    stage->inbox_.add_sender();
  }
}

// An application compiles its models one after another.
Task<> Pipeline::launch() {
  for (Stream* stage : stages_) stage->exit();
  for (Stream* stage : stages_) co_await stage->launch();
  co_return Done();
}

void Pipeline::exit() {
  for (Stream* stage : stages_) stage->close_inbox();
}

Task<> Pipeline::execute(Run& run) {
  ExecutionEnded ended = begin(run);
  count_attempt();
  if (run.request.failed) {
    // Continue from the loop, because otherwise a failure would go down a long chain of streams by recursion.
    co_await Sleep(scheduler_, Duration::zero());
    ended.status = op_failed("the execution of the earlier stream failed");
    ended.ran = false;
  } else {
    ended.verified = world_context_.scenario.values != Values::kNever;
    FrameInFlight frame{ended, stages_.size()};
    const StreamRequest request{.sequence = ++frames_started_, .arrived = scheduler_.now(), .frame = &frame};
    for (Stream* stage : first_stages_) stage->deliver(request);
    while (frame.stages_left > 0) co_await frame.finished.wait();
  }
  ended.ended = scheduler_.now();
  end(run, ended);
  co_return Done();
}

CpuStage::CpuStage(const Setup& setup, const std::string& name)
    : Stream(setup),
      cpu_(*setup.services.devices[world_context_.scenario.cpu_index()]),
      durations_(world_context_.scenario.seed, "cpu stage", name) {}

Task<> CpuStage::execute(Run& run) {
  ExecutionEnded ended = begin(run);
  count_attempt();
  const Duration length = checked_duration(spec_.stage->cpu->draw(durations_), "the stage", spec_);
  SlotHeld held{{}, cpu_, ended.origin, spec_.priority, length};
  const bool succeeded = co_await held;
  if (!succeeded) ended.status = op_failed("the CPU rejected the work or was reset");
  ended.ended = scheduler_.now();
  // The stage has no values, so it must not keep its frame from counting as checked.
  ended.verified = succeeded && world_context_.scenario.values != Values::kNever;
  end(run, ended);
  co_return Done();
}

}  // namespace nnemu
