#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/scenario/fault_spec.h"
#include "runtime/device/observer.h"

// All that happens in a world, as typed events. Every output is a reader of this one stream, so outputs
// cannot disagree. References in an event last only for the call.
namespace nnemu {

// Indices count up from 0, in the order of these events. A scenario's streams come first, in their own order.
struct ClientStarted {
  ClientIndex client{};
  std::string_view name;
  Time time;
};

// A step that held a slot has left a virtual device, successful or not. Its parts follow in this order.
struct StepRan {
  DeviceIndex device{};
  Origin origin;
  const Model* model = nullptr;  // Null for a hang that a watchdog or a crash ended.
  std::uint32_t slot = 0;
  Time began;
  Duration dispatch{};
  Duration fence_wait{};
  Duration transfer_in{};
  Duration slot_wait{};
  Duration compile{};  // From here to `throttled`, it holds the slot.
  Duration wake_up{};
  Duration reload{};
  Duration compute{};
  Duration throttled{};
  Duration transfer_out{};
  ClientIndex waited_for = ClientIndex::kNobody;  // Who held the slot before it, if it had to wait.
  std::uint32_t queue_length = 0;                 // Steps still waiting when it gave up the slot.
  double heat = 0;
  bool alters_values = false;  // The device's numerics, or a stale cache, may have changed its results.
  bool no_values = false;      // It holds an extension operation, which is timed but not computed.

  Duration held() const { return compile + wake_up + reload + compute + throttled; }
};

struct FaultFired {
  FaultIndex fault{};
  DeviceIndex device{};
  Origin origin;
  const Model* model = nullptr;  // Of the step, if the call has one.
  std::string_view match;        // The operation that `matching` found.
  Time time;
};

// Something befell a device that a user should hear of.
struct DeviceIncident {
  enum class Kind {
    kDied,
    kRestarted,
    kStillDown,
    kWatchdogReset,
    kThrottled,
    kQueueFull,
    kOutOfResources,
    kStaleCache,
    kDamagedCache,
    kUnwrittenCache
  };
  Kind kind = Kind::kDied;
  DeviceIndex device{};
  Origin origin;
  std::string_view detail;
  Time time;
};
Names<DeviceIncident::Kind> names_of(DeviceIncident::Kind);

enum class Outcome { kOk, kWrong, kFailed, kStuck };
Names<Outcome> names_of(Outcome);

// An execution is over for its client, retries included.
struct ExecutionEnded {
  Origin origin;
  Outcome outcome = Outcome::kOk;  // Never kStuck.
  Status status;
  Time arrived;
  Time ended;
  bool ran = true;  // False if there was no compilation to run it on, so that it has no latency.
  bool fell_back = false;
  bool verified = false;      // All its values were compared with a reference, or must equal it.
  bool no_reference = false;  // The reference holds a NaN or cannot be computed, so it is not verified.
  std::uint32_t retries = 0;
  // How many of a stream's inputs were verified for the first time. It is 0 for a program's execution.
  std::uint32_t new_inputs = 0;
  // The largest error, as a share of the largest reference magnitude in its output. It may be infinite.
  // For an integer or boolean output it is the share of the elements that differ.
  double error = 0;
  std::optional<Origin> after;  // The execution whose fence it waited on.
};

// Why an execution's values were wrong. Sent for the first few of each client.
struct ValuesDeparted {
  Origin origin;
  std::string tensor;  // The first that departs from the reference.
  std::string operation;
  DeviceIndex device{};
  std::string detail;
  // The execution has already ended as ok, and a copy out of device memory then corrupted its result.
  // Readers must count it as wrong instead. Every such execution is sent, each once.
  bool revises_outcome = false;
  double error = 0;  // Replaces the execution's error if the outcome is revised.
};

// From each stream's first execution, if that succeeded and values were computed.
struct OutputsProduced {
  ClientIndex client{};
  std::span<const cpu::Tensor> outputs;  // One for each of the model's output ports.
};

struct DeviceTotals {
  std::optional<double> energy_joules;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t peak_handles = 0;
  std::uint64_t leaked_memory_bytes = 0;  // Lost by the driver.
  std::uint64_t leaked_handles = 0;
  std::uint64_t live_objects = 0;  // Prepared models and buffers that clients still hold.
  Duration still_held{};           // How long the steps that are yet to leave have held their slots, in all.
};

struct Unfinished {
  ClientIndex client{};
  std::uint64_t executions = 0;
};

struct RunEnded {
  Time time;
  std::vector<Unfinished> stuck;
  std::vector<std::string> hang;      // Who waits on what; empty if all work ended.
  std::vector<std::string> leaks;     // NNAPI objects that a program never freed.
  std::vector<DeviceTotals> devices;  // By DeviceIndex.
};

class EventReader : public RuntimeObserver {
 public:
  virtual void client_started(const ClientStarted&) {}
  virtual void step_ran(const StepRan&) {}
  virtual void fault_fired(const FaultFired&) {}
  virtual void device_incident(const DeviceIncident&) {}
  virtual void execution_ended(const ExecutionEnded&) {}
  virtual void values_departed(const ValuesDeparted&) {}
  virtual void outputs_produced(const OutputsProduced&) {}
  virtual void run_ended(const RunEnded&) {}
};

// Passes each event to every reader, in the order they were added.
class EventStream final : public EventReader {
 public:
  void add(EventReader& reader) { readers_.push_back(&reader); }

  void call_ended(const CallEnded& event) override { send(&EventReader::call_ended, event); }
  void compilation_ended(const CompilationEnded& event) override {
    send(&EventReader::compilation_ended, event);
  }
  void fell_back(const FellBack& event) override { send(&EventReader::fell_back, event); }
  void client_started(const ClientStarted& event) override { send(&EventReader::client_started, event); }
  void step_ran(const StepRan& event) override { send(&EventReader::step_ran, event); }
  void fault_fired(const FaultFired& event) override { send(&EventReader::fault_fired, event); }
  void device_incident(const DeviceIncident& event) override { send(&EventReader::device_incident, event); }
  void execution_ended(const ExecutionEnded& event) override { send(&EventReader::execution_ended, event); }
  void values_departed(const ValuesDeparted& event) override { send(&EventReader::values_departed, event); }
  void outputs_produced(const OutputsProduced& event) override {
    send(&EventReader::outputs_produced, event);
  }
  void run_ended(const RunEnded& event) override { send(&EventReader::run_ended, event); }

 private:
  void send(auto handler, const auto& event) {
    for (EventReader* reader : readers_) (reader->*handler)(event);
  }

  std::vector<EventReader*> readers_;
};

}  // namespace nnemu
