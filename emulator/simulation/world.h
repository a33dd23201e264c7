#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "emulator/simulation/loop/loop.h"
#include "emulator/simulation/values/difference.h"
#include "runtime/runtime.h"

namespace nnemu {

class Execution;
class Memory;

struct WorldOptions {
  std::vector<EventReader*> readers;  // They must outlive the world.
  // Puts another driver, such as a mock, in front of a virtual device. The scenario's faults wrap the result.
  DriverFactory driver_for;
  // Worlds that are given the same one compute equal work once. It changes no report, and must outlive them.
  ResultCache* result_cache = nullptr;
};

// One emulated phone: its clock, randomness, devices and runtime. Worlds share nothing that changes, so each
// may run on its own thread. The program, the C library and the test fixture are three doors into one.
class World {
 public:
  explicit World(Scenario scenario, WorldOptions options = {});
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  const Scenario& scenario() const;
  Loop& loop();
  Runtime& runtime();
  EventStream& events();
  VirtualDevice& device(DeviceIndex index);

  ClientIndex add_client(std::string name);

  // Starts the scenario's streams, which proceed as the loop runs. Call it before add_client.
  void start_workload();

  // Ends the report of a computation that a program made. It judges the outputs against the reference, but
  // computes that only if a fault or a device's numerics touched the execution.
  void report_execution(const Execution& execution, Origin origin, Status status, Time arrived,
                        std::optional<Origin> after = std::nullopt);

  // Makes a copy for a program. If a fault corrupts it, the execution whose input or result it was is wrong.
  Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination);

  // Who waits on what, a line each.
  std::vector<std::string> diagnose_hang();

  // Streams' unfinished work, any hang, and the devices' totals. Send it to events() to end a run.
  RunEnded closing_event();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Runs the workload to its end, or to a hang. Throws InputError if it passes a limit, and WriteError for a
// full disk.
void run_scenario(Scenario scenario, WorldOptions options);

}  // namespace nnemu
