#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "emulator/simulation/devices/values/program.h"

namespace nnemu {

class StepRunner;

// A model as one preparation left it on the device.
struct LoadedStep {
  SharedModel model;           // What the runtime asked for.
  SharedModel stale_model;     // What a stale cache gave it instead, if one did.
  Program* program = nullptr;  // Found at the first execution.
  Priority priority = Priority::kMedium;
  Bytes weights{};
  std::optional<Duration> compile_due;  // For the first execution to pay.
  Time compiled_at;
  StepIdentity identity;
  Status defect;  // Why it can never run.
};

// What only a fenced job has. The fence's waiters may hold the answer, so the two are owned apart.
struct FencedWork {
  SharedFence fence = std::make_shared<Fence>();
  std::shared_ptr<Answer<FencedTiming>> answer = std::make_shared<Answer<FencedTiming>>();
  const FencedRequest* request = nullptr;
  Reply<Answer<FencedLaunch>> launch_reply;
  std::size_t fences_awaited = 0;
};

// One execution of a step, on its way through a device. Jobs are reused and never freed before their runner.
struct Job {
  enum class Phase : std::uint8_t { kFree, kApproaching, kWaiting, kHolding, kLeaving };

  // Names a job until its plans change. The loop cannot cancel an action, so a void ticket makes it harmless.
  struct Ticket {
    Job* job;
    std::uint64_t epoch;
    bool valid() const { return job->epoch == epoch; }
  };
  Ticket ticket() { return {this, epoch}; }
  void void_tickets() { ++epoch; }

  StepRunner* runner = nullptr;
  std::uint64_t epoch = 0;
  LoadedStep* step = nullptr;  // Null for a hang.
  const ExecuteRequest* request = nullptr;
  Phase phase = Phase::kFree;
  bool hangs = false;
  bool held_slot = false;
  Priority priority = Priority::kMedium;
  Deadline deadline;
  Time phase_began;
  Time slot_free_at;
  Status status;
  std::vector<OutputShape> shapes;
  StepRan record;
  Reply<Answer<ExecutionResult>> reply;
  std::unique_ptr<FencedWork> fenced;
};

}  // namespace nnemu
