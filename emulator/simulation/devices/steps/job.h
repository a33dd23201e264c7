#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "emulator/simulation/devices/values/device_model.h"

namespace nnemu {

class StepRunner;

// The state that a device keeps for one prepared model.
struct LoadedStep {
  SharedModel model;                    // The model that the runtime asked to prepare.
  SharedModel stale_model;              // If set, the driver loaded this different model from a stale cache.
  DeviceModel* device_model = nullptr;  // It is null until the first execution looks it up.
  Priority priority = Priority::kMedium;
  Bytes weights{};
  std::optional<Duration> compile_due;  // Compile time that the first execution still has to spend.
  // The time at which that deferred compilation ends.
  Time compiled_at;
  StepIdentity identity;
  Status defect;  // If this is an error, every execution fails with it.
};

// The extra state of a fenced job. `answer` has its own shared pointer, because those who wait on the fence
// may keep it.
struct FencedWork {
  SharedFence fence = std::make_shared<Fence>();
  std::shared_ptr<Answer<FencedTiming>> answer = std::make_shared<Answer<FencedTiming>>();
  const FencedRequest* request = nullptr;
  Reply<Answer<FencedLaunch>> launch_reply;
  std::size_t fences_awaited = 0;
};

// One execution of a step on a device. The StepRunner reuses jobs, and frees them only when it is destroyed.
struct Job {
  // kDispatching covers everything before the job asks for a slot, including any wait for fences. kWaiting is
  // in the queue for a slot, kHolding is in a slot, and kLeaving lasts from then until the reply.
  enum class Phase : std::uint8_t { kFree, kDispatching, kWaiting, kHolding, kLeaving };

  // A weak reference to a job. The loop cannot cancel a scheduled action, so each action holds a handle and
  // does nothing if the handle has been invalidated.
  struct Handle {
    Job* job;
    std::uint64_t epoch;
    bool valid() const { return job->epoch == epoch; }
  };
  Handle handle() { return {this, epoch}; }
  void invalidate_handles() { ++epoch; }

  StepRunner* runner = nullptr;
  std::uint64_t epoch = 0;
  LoadedStep* step = nullptr;  // It is null for a job that an injected hang created.
  const ExecuteRequest* request = nullptr;
  Phase phase = Phase::kFree;
  // True if an injected hang keeps the job from ending once it has a slot.
  bool hangs = false;
  // True once the job has taken a slot, even after it has left it.
  bool held_slot = false;
  Priority priority = Priority::kMedium;
  Deadline deadline;
  // The time at which the job began to wait for its fences, began to wait for a slot, or took its slot,
  // whichever was last.
  Time phase_began;
  // While the job holds a slot, this is when it will leave. It is Time::max() for a hang that no watchdog
  // ends.
  Time slot_free_at;
  Status status;
  std::vector<OutputShape> shapes;
  StepRan record;
  Reply<Answer<ExecutionResult>> reply;
  std::unique_ptr<FencedWork> fenced;
};

}  // namespace nnemu
