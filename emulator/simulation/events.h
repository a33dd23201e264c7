#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/scenario/fault_spec.h"
#include "emulator/simulation/outcome.h"
#include "emulator/simulation/placement.h"
#include "emulator/simulation/step_phases.h"
#include "runtime/device/observer.h"

// Everything that happens in a world is sent as an event. Every output reads this one stream, so outputs
// cannot disagree, and nothing in the simulation reads it.
//
// Events are plain data that points to no object of the simulation. Only text that is a string_view is
// borrowed, until the handler returns. To add an event, define a struct and list it in AnyEvent: the stream
// and the journal of `nnemu exec` then carry it.
namespace nnemu {

// Clients are numbered from 0 in the order of these events. A scenario's come first, as clients_of() lists
// them.
struct ClientStarted {
  ClientIndex client{};
  std::string_view name;
  Time time;
};

// A program has freed a compilation, and everything that used it.
struct ClientEnded {
  ClientIndex client{};
};

// A program has asked which operations of a model some devices support, and they do not support them all.
struct SupportDenied {
  std::uint32_t operation_count = 0;
  // Each has its number in the queried model, and one reason for each device that was asked.
  std::vector<CpuNodeReport> unsupported;
};

struct CompilationEnded {
  ClientIndex client = ClientIndex::kNobody;
  Status status;
  Status fallback_cause;  // The failure that sent operations to the CPU. It is ok if there was no fallback.
  Time began;
  Time ended;
  std::vector<StepReport> steps;  // They are in plan order. There are none if the compilation failed.
  // It is null unless a reader asked for it with EventSource::request_placements().
  std::shared_ptr<const PlacementReport> placement;
  // Unless this is NNAPI, the steps list the file's nodes, and the remaining fields apply.
  Framework framework = Framework::kNnapi;
  std::vector<PartitionReport> partitions;  // They are in execution order.
  std::vector<CpuNodeReport> cpu_nodes;
  std::optional<DelegateFailure> delegate_failure;
  // It is true if a delegate's translation of some node may change values, even on an exact device.
  bool translation_may_differ = false;
  std::string estimated_operator;  // The first operator whose work is only estimated, if there is one.
};

// A client has started work on an execution. Its other events follow, and ExecutionEnded unless it is stuck.
struct ExecutionBegan {
  Origin origin;
  Time arrived;
  std::optional<Origin> frame;  // If this is one run of a pipeline's stage, it belongs to this frame.
};

// A newer request replaced this one while it waited. It never began, and has no other event.
struct ExecutionDropped {
  Origin origin;
  Time arrived;
  Time dropped;  // The event may be sent later than this, when the stream is ready for its next request.
};

// Says which work a step ran.
struct StepIdentity {
  // The step's position in CompilationEnded::steps. It is absent for a step that a fallback made.
  std::optional<std::uint32_t> plan_position;
  std::size_t operation_count = 0;  // It is 0 for a hang that a watchdog or a crash ended.
  std::string_view first_kind;      // The kind of the step's first operation, such as "CONV_2D".
};

// A step that held a slot has left a virtual device, whether or not it succeeded.
struct StepRan {
  DeviceIndex device{};
  Origin origin;
  StepIdentity identity;
  std::uint32_t slot = 0;
  Time began;
  StepPhases phases;
  ClientIndex waited_for = ClientIndex::kNobody;  // If the step had to wait, this client held the slot.
  // The number of steps that were waiting when it left its slot.
  std::uint32_t queue_length = 0;
  // The device's heat, from 0 to 1, when the step took its slot.
  double heat = 0;
  bool alters_values = false;  // True if the device's numerics or a stale cache may have changed the results.
  // True if the step is timed but not computed, because it has an extension operation or a node without a
  // kernel.
  bool no_values = false;
  // If it is not empty, this operator has no known cost, so the step's time is too short.
  std::string_view unknown_cost;
  // If it is not empty, this says how the model is unlike those that the device was fitted to.
  std::string_view unlike_fitted;
  double power_share = 1;  // Throttling lowered the device's active power to this fraction.

  bool is_hang() const { return identity.operation_count == 0; }
};

struct FaultFired {
  FaultIndex fault{};
  DeviceIndex device{};
  Origin origin;
  std::string_view match;  // A description of the operation that `matching` found.
  Time time;
};

// Something happened to a device that the user should know about.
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

// The temperature of a phone with `thermal`. It is sent about 100 times in each time constant, when a level
// of throttling is first reached, and at the end of the run. Its time may be earlier than that of the last
// event.
struct TemperatureSampled {
  Time time;
  double celsius = 0;
  double peak_celsius = 0;  // The highest temperature so far, which may lie between two samples.
  std::uint32_t level = 0;  // The number of entries of `thermal.throttle` that the temperature has passed.
};

// An execution is over for its client, after any retries.
struct ExecutionEnded {
  Origin origin;
  Outcome outcome = Outcome::kOk;  // It is never kStuck.
  Status status;
  Time arrived;
  Time ended;
  bool ran = true;  // False if there was no compilation to run it on, in which case it has no latency.
  bool fell_back = false;
  // True if all its values were compared with a reference, or are known to equal it.
  bool verified = false;
  // True if it is not verified because the reference holds a NaN or cannot be computed.
  bool no_reference = false;
  std::uint32_t retries = 0;
  // How many of a stream's inputs were verified for the first time. It is 0 for a program's execution.
  std::uint32_t new_inputs = 0;
  // The largest error, as a share of the largest reference magnitude in its output. It may be infinite.
  // For an integer or boolean output it is the share of the elements that differ.
  double error = 0;
  // The execution that this one waited for, if any. For a stage it is the last one that it waited for, so
  // these links follow the critical path of a frame.
  std::optional<Origin> after;
  std::optional<Origin> frame;  // If this is one run of a pipeline's stage, it belongs to this frame.
};

// Says where an execution's values went wrong. It is sent for the first few wrong executions of each client.
struct ValuesMismatched {
  Origin origin;
  std::string tensor;  // This is the first tensor that differs from the reference.
  std::string operation;
  DeviceIndex device{};
  std::string detail;
  // True if the execution has already ended as ok, and a copy out of device memory then corrupted its result.
  // Readers must count it as wrong instead. The event is sent exactly once for every such execution.
  bool revises_outcome = false;
  double error = 0;  // Replaces the execution's error if the outcome is revised.
};

// The outputs of a stream's first execution. The event is sent only if that succeeded and values were
// computed.
struct OutputsProduced {
  ClientIndex client{};
  std::vector<cpu::Tensor> outputs;  // There is one for each of the model's output ports.
};

// Says what one of a program's executions ran. It is sent only under `nnemu exec --record`, between the
// execution's ExecutionBegan and ExecutionEnded. emulator/host/recording/ describes the files.
struct ExecutionCaptured {
  Origin origin;  // The execution's number is 0 if nnemu cannot see the client's executions.
  std::string_view model_file;
  std::string_view model_keys;   // The model's other keys, as the entries of a YAML flow mapping.
  std::string_view stream_keys;  // The keys that say how the program ran the model, in the same form.
  std::string_view sample;       // The folder that holds its inputs. It is empty if they were not saved.
  std::string_view problem;      // If it is not empty, it says why the execution could not be captured.
};

struct DeviceTotals {
  std::optional<double> energy_joules;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t peak_handles = 0;
  std::uint64_t leaked_memory_bytes = 0;  // The driver lost this memory and these handles.
  std::uint64_t leaked_handles = 0;
  std::uint64_t live_objects = 0;  // Clients still hold this many prepared models and buffers.
  Duration still_held{};           // The steps that are still in a slot have held it this long, in total.
};

// The number of one client's executions that never ended.
struct Unfinished {
  ClientIndex client{};
  std::uint64_t executions = 0;
};

enum class ObjectKind { kModel, kCompilation, kExecution, kBurst, kEvent, kMemory, kMemoryDescriptor };
Names<ObjectKind> names_of(ObjectKind);

// The NNAPI objects of one kind that one process never freed.
struct LeakedObjects {
  struct Share {
    std::uint32_t compilation = 0;  // Each process numbers its compilations from 1.
    std::uint64_t count = 0;
  };

  ObjectKind kind = ObjectKind::kModel;
  std::uint64_t count = 0;
  std::vector<Share> by_compilation;  // Objects that belong to no compilation are not listed.
  std::uint32_t process = 1;          // The processes of one command are numbered from 1.
};
// Returns, for example, "3 executions (2 of compilation 1, 1 of compilation 4)".
std::string describe(const LeakedObjects& leak);

struct RunEnded {
  Time time;
  std::vector<Unfinished> stuck;
  std::vector<std::string> hang;  // Each line says who waits on what. There are none if all work ended.
  std::vector<LeakedObjects> leaks;
  std::vector<DeviceTotals> devices;  // The index is a DeviceIndex.
};

// A hosted program has run into a hang, or that hang is over. A program that hangs is often killed before
// RunEnded can be sent, so this carries what that event would say now.
struct HangChanged {
  RunEnded state;
};

// The runtime defines CallEnded and FellBack, in runtime/device/observer.h.
using AnyEvent = std::variant<ClientStarted, ClientEnded, CallEnded, SupportDenied, CompilationEnded,
                              ExecutionBegan, ExecutionCaptured, StepRan, FellBack, FaultFired,
                              DeviceIncident, ValuesMismatched, OutputsProduced, ExecutionEnded, HangChanged,
                              RunEnded, TemperatureSampled, ExecutionDropped>;

// The side of the event stream that readers see. It cannot send, so events flow one way. The handlers of an
// event are called in the order in which they subscribed.
class EventSource {
 public:
  using PlacementFilter = std::function<bool(const CompilationEnded&)>;

  // Subscribes member functions of the reader. Each receives the type of event that it takes.
  template <auto... kHandlers>
  void subscribe(auto& reader) {
    (subscribe_member<kHandlers>(reader, kHandlers), ...);
  }
  void subscribe_to_all(const std::function<void(const AnyEvent&)>& handler);

  // Describing a placement takes longer than compiling, so it is done only for the compilations that some
  // reader's filter accepts. The filter sees the event just before it is sent.
  void request_placements(PlacementFilter filter) { placement_filters_.push_back(std::move(filter)); }

 private:
  friend class EventStream;

  template <class E>
  using Handlers = std::vector<std::function<void(const E&)>>;
  template <class... Events>
  static std::tuple<Handlers<Events>...> handlers_for(const std::variant<Events...>&);

  template <auto kHandler, class Reader, class E>
  void subscribe_member(auto& reader, void (Reader::*)(const E&)) {
    std::get<Handlers<E>>(handlers_).emplace_back([&reader](const E& event) { (reader.*kHandler)(event); });
  }

  decltype(handlers_for(std::declval<AnyEvent>())) handlers_;
  std::vector<PlacementFilter> placement_filters_;
};

// A reader must stay at the same address for as long as the stream that it has subscribed to sends events.
class EventReader {
 public:
  virtual ~EventReader() = default;
  virtual void subscribe(EventSource& events) = 0;
};

// The side of the event stream that the simulation sees.
class EventStream {
 public:
  void add(EventReader& reader) { reader.subscribe(source_); }

  template <class E>
  void send(const E& event) const {
    for (const auto& handler : std::get<EventSource::Handlers<E>>(source_.handlers_)) handler(event);
  }
  void send(const AnyEvent& event) const;

  // These two let a sender skip work whose result nobody would read.
  template <class E>
  bool has_readers() const {
    return !std::get<EventSource::Handlers<E>>(source_.handlers_).empty();
  }
  bool wants_placement(const CompilationEnded& event) const;

 private:
  EventSource source_;
};

}  // namespace nnemu
