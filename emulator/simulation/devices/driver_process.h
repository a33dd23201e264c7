#pragma once

#include "emulator/simulation/devices/driver_process.h"

#include <memory>

#include "emulator/simulation/devices/steps/step_runner.h"
#include "emulator/simulation/loop/loop.h"

namespace nnemu {

// The components of a virtual device. They are shared by the device and by every object that it returns.
struct DriverProcess {
  DriverProcess(const WorldContext& world_context, DeviceIndex index) : context(world_context, index) {}

  // Runs `action` after the delay, or immediately if the delay is zero. The action is dropped if the process
  // dies first.
  void after(Duration delay, auto action) {
    if (delay == Duration::zero()) return action();
    delay = checked_duration(delay, "one call to", context.spec);
    context.scheduler.schedule(delay, [this, deaths_before = deaths, action = std::move(action)]() mutable {
      if (deaths_before == deaths) action();
    });
  }

  const DeviceContext context;
  const LatencyModel latency{context.spec, context.scenario.cpu};
  ResourcePool resources{context};
  BufferStore buffers;
  StepWork work{context, latency, buffers};
  StepRunner runner{context, work, resources};
  // Counts how often the process has been killed.
  std::uint64_t deaths = 0;
};

// Converts a Status to a driver's answer that carries no value.
template <class T>
Answer<T> answer_for(const Status& status) {
  return {to_driver_status(status.code()), {}, std::string(status.message())};
}

// Creates the objects that a virtual driver returns. Each one is permanently dead once its driver process has
// died.

std::shared_ptr<PreparedModel> make_prepared_model(std::shared_ptr<DriverProcess> process, LoadedStep step,
                                                   ResourcePool::Lease lease);

std::shared_ptr<DeviceBuffer> make_buffer(std::shared_ptr<DriverProcess> process, OperandType type,
                                          ResourcePool::Lease lease);

}  // namespace nnemu
