#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "emulator/simulation/loop/loop.h"
#include "emulator/simulation/values/difference.h"
#include "runtime/runtime.h"

// emulator/simulation runs a scenario in virtual time. It holds the event loop, the virtual devices, the
// faults, the workload and the checks of output values, and it reports all that happens as the events of
// events.h.
namespace nnemu {

class Execution;
class Memory;

struct WorldOptions {
  std::vector<EventReader*> readers;  // They must outlive the world.
  // Puts another driver, such as a mock, in front of a virtual device. The scenario's faults wrap the result.
  DriverFactory driver_for;
  // Worlds that share a cache compute equal work only once. The cache changes no report, and must outlive the
  // worlds.
  ResultCache* result_cache = nullptr;
  // True if the work comes from a program's calls, and false if it comes from the scenario's streams.
  bool hosts_program = false;
};

// One emulated phone, with its clock, random numbers, devices and runtime. Worlds share nothing that changes,
// so each may run on its own thread. The nnemu program, the C library and the test fixture all use this
// class.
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

  // Adds a client and sends ClientStarted. A client is a source of work: a stream, or one of a program's
  // compilations.
  ClientIndex add_client(std::string name);
  // Forgets a client that can do no more work, and sends ClientEnded.
  void end_client(ClientIndex client);

  // Starts the scenario's streams, which proceed as the loop runs. Call it before add_client.
  void start_workload();

  // Sends ExecutionEnded for a program's execution. It judges the outputs against the reference, but
  // computes that only if a fault or a device's numerics touched the execution.
  void report_execution(const Execution& execution, Origin origin, Status status, Time arrived,
                        std::optional<Origin> after = std::nullopt);

  // Judges an execution's values as report_execution() does, but sends no event. A plug-in calls it for each
  // partition.
  void judge_execution(const Execution& execution, ExecutionEnded& ended);

  // Copies memory for a program. If a fault corrupts the copy, the execution whose input or result it holds
  // counts as wrong.
  Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination);

  // Returns lines that say who waits on what.
  std::vector<std::string> diagnose_hang();

  // Returns the streams' unfinished work, any hang, and the devices' totals. Send it to events() to end a
  // run.
  RunEnded closing_event();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Notices a compilation cache that could not be written. A full disk is a problem of this machine and not of
// the emulated phone, so the times of such a run must not be reported. Call throw_if_failed() after the run.
class CacheWriteCheck final : public EventReader {
 public:
  void subscribe(EventSource& events) override;
  void throw_if_failed(const Scenario& scenario) const;

 private:
  void device_incident(const DeviceIncident& event);

  std::optional<std::string> error_;
};

// Runs the workload to its end, or to a hang. Throws InputError if it passes a limit, and WriteError for a
// full disk.
void run_scenario(Scenario scenario, WorldOptions options);

}  // namespace nnemu
