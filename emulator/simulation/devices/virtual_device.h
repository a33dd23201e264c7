#pragma once

#include <memory>
#include <span>
#include <string>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"
#include "runtime/async/scheduler.h"
#include "runtime/device/device.h"

namespace nnemu {

class ResultCache;
class ValueTaints;

// What every part of a world shares. It outlives them all.
struct WorldContext {
  const Scenario& scenario;
  Scheduler& scheduler;
  EventStream& events;
  ResultCache* result_cache = nullptr;  // If it shares them with other worlds.
  ValueTaints* taints = nullptr;        // Null if nothing judges values.
  std::size_t inputs_per_stream = 1;    // The most different inputs that one stream may send.
  bool hosts_program = false;  // The work comes from a program's calls, and not from the scenario's streams.
};

// A driver that works: it claims, costs and computes what its DeviceSpec says. The CPU is one too.
class VirtualDevice : public Device {
 public:
  // For faults. A step that never ends takes a slot in its turn; `reply` is used only if a watchdog ends it.
  virtual void hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply) = 0;
  // For faults. The step of a request in flight never ends. False if there is none or it is past its slot.
  virtual bool stall(const ExecuteRequest& request) = 0;
  // For faults and judging. The bytes of one of its buffers. Empty if the token names none.
  virtual std::span<std::byte> buffer_bytes(BufferToken token) = 0;
  // For faults. The process dies: work in flight is dropped unanswered, and all that it held is gone.
  virtual void kill() = 0;

  // What holds its slots and what waits for them, for the diagnosis of a hang. Empty if it is idle.
  virtual std::string describe_work(const std::function<std::string(const Origin&)>& describe) const = 0;
  // Up to the present moment.
  virtual DeviceTotals totals() const = 0;
};

std::shared_ptr<VirtualDevice> make_virtual_device(const WorldContext& world_context, DeviceIndex index);

}  // namespace nnemu
