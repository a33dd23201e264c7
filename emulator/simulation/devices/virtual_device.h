#pragma once

#include <memory>
#include <span>
#include <string>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"
#include "runtime/async/scheduler.h"
#include "runtime/device/device.h"

namespace nnemu {

class MemoryBus;
class PhoneTemperature;
class ResultCache;
class ValueTaints;

// The objects that all components of a World share. They outlive those components.
struct WorldContext {
  const Scenario& scenario;
  Scheduler& scheduler;
  EventStream& events;
  ResultCache* result_cache = nullptr;  // It is null unless results are shared with other worlds.
  ValueTaints* taints = nullptr;        // It is null if output values are not checked.
  std::size_t inputs_per_stream = 1;    // The largest number of different inputs that one stream may send.
  // True if the work comes from a program's calls, and false if it comes from the scenario's streams.
  bool hosts_program = false;
  PhoneTemperature* temperature = nullptr;  // It is null unless the scenario has `thermal`.
  MemoryBus* memory_bus = nullptr;          // It is null unless the scenario has `memory_bandwidth`.
};

// A correctly working driver, whose supported operations, timing and arithmetic follow its DeviceSpec. The
// CPU is also a VirtualDevice. hang(), stall(), buffer_bytes() and kill() are the hooks that fault injection
// uses.
class VirtualDevice : public Device {
 public:
  // Queues an application's own work, which holds a slot for `length`, or longer if the device is throttled.
  // It calls no driver, so no fault fires on it.
  virtual void occupy(const Origin& origin, Priority priority, Duration length,
                      Reply<Answer<ExecutionResult>> reply) = 0;

  // Queues a step that takes a slot and never ends. `reply` is called only if a watchdog ends the step.
  virtual void hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply) = 0;
  // Makes the step of a running request hang. Returns false if there is no such step or it has already left
  // its slot.
  virtual bool stall(const ExecuteRequest& request) = 0;
  // Returns the contents of one of the driver's buffers, or an empty span if the token is unknown.
  virtual std::span<std::byte> buffer_bytes(BufferToken token) = 0;
  // Kills the driver process. Work in progress is dropped without a reply, and all models and buffers are
  // lost.
  virtual void kill() = 0;

  // Describes the steps that hold a slot or wait for one, to diagnose a hang. It is empty if the device is
  // idle.
  virtual std::string describe_work(const std::function<std::string(const Origin&)>& describe) const = 0;
  // Returns the totals up to the current time.
  virtual DeviceTotals totals() const = 0;
};

std::shared_ptr<VirtualDevice> make_virtual_device(const WorldContext& world_context, DeviceIndex index);

}  // namespace nnemu
