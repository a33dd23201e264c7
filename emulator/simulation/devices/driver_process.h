#pragma once

#include <memory>

#include "emulator/simulation/devices/steps/step_runner.h"
#include "emulator/simulation/loop/too_long.h"

namespace nnemu {

// The parts of a virtual device. The device and every object that it hands out share them.
struct DriverProcess {
  DriverProcess(const WorldContext& world_context, DeviceIndex index) : context(world_context, index) {}

  // Runs `action` after the delay, at once if there is none, and never if the process dies first.
  void after(Duration delay, auto action) {
    if (delay == Duration::zero()) return action();
    delay = checked_duration(delay, "one call to", context.spec);
    context.scheduler.schedule(delay, [this, life = deaths, action = std::move(action)]() mutable {
      if (life == deaths) action();
    });
  }

  const DeviceContext context;
  const LatencyModel latency{context.spec, context.scenario.cpu};
  ResourcePool resources{context};
  BufferStore buffers;
  StepWork work{context, latency, buffers};
  StepRunner runner{context, work, resources};
  std::uint64_t deaths = 0;
};

// The answer of a call that failed with that status, or an empty one for success.
template <class T>
Answer<T> answer_for(const Status& status) {
  return {to_driver_status(status.code()), {}, std::string(status.message())};
}

}  // namespace nnemu
