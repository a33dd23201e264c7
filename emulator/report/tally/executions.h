#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "emulator/report/tally/latency_tally.h"
#include "emulator/simulation/events.h"

// Collects the events of each execution into one record. The report, the trace, the page, `explain` and the
// test kit all get their executions from here.
namespace nnemu {

// The summed time of some steps, for each entry of kTimeParts.
class StepTimes {
 public:
  void add(const StepPhases& phases) { add(phases, std::make_index_sequence<std::size(kStepPhases)>()); }
  void add(const StepTimes& other) { add(other, std::make_index_sequence<kPartCount>()); }
  TimeSplit mean(std::uint64_t count) const;

 private:
  static constexpr std::size_t kPartCount = std::size(kTimeParts);

  // These two run for every step or execution, so their loops are unrolled at compile time.
  template <std::size_t... kPhase>
  void add(const StepPhases& phases, std::index_sequence<kPhase...>) {
    (parts_[kStepPhases[kPhase].part].add(phases.*kStepPhases[kPhase].length), ...);
  }
  template <std::size_t... kPart>
  void add(const StepTimes& other, std::index_sequence<kPart...>) {
    (parts_[kPart].add(other.parts_[kPart]), ...);
  }

  DurationSum parts_[kPartCount];
};

// Locates a step on a timeline.
struct StepPosition {
  DeviceIndex device{};
  std::uint32_t slot = 0;
  Time took_slot;
};

// A step that can be kept after its event, with the times at which it took and left its slot.
struct StepSpan : StepRan {
  explicit StepSpan(const StepRan& event);

  StepPosition position() const { return {device, slot, took_slot}; }

  std::string label;  // For example, "63 operations", "SOFTMAX" or "hang".
  Time took_slot;
  Time left_slot;
  Time ended;
};

// The runs of one step of a plan within one execution. A loop or a retry may run a step several times.
struct PlanStepRuns {
  // A retry may use another plan, so the position alone does not identify a step.
  struct Key {
    std::optional<std::uint32_t> plan_position;
    DeviceIndex device{};
    std::size_t operation_count = 0;
    auto operator<=>(const Key&) const = default;
  };

  Key key;
  std::uint64_t runs = 0;
  StepTimes time;
};

struct DriverCallRecord {
  DeviceIndex device{};
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;
  std::string reason;
};

// How much is kept of each execution. Every level includes the totals.
enum class ExecutionDetail {
  kTotals,
  kPlanSteps,
  kTimeline,
  kHistory,  // Records also stay after their executions have ended, so memory grows with the run.
};

// The parts of a record that only one level of detail fills in.
struct ExecutionDetails {
  static constexpr std::size_t kMaxSteps = 1'000;  // A loop may run millions of steps.

  // kPlanSteps fills in this list, which is sorted by key.
  std::vector<PlanStepRuns> plan_steps;

  // kTimeline fills in the next four fields.
  std::vector<StepSpan> steps;  // Holds the first kMaxSteps, in the order in which they ended.
  std::uint64_t step_count = 0;
  std::optional<StepPosition> last_step;
  bool met_fault = false;  // True if a fault fired or an incident occurred on one of the execution's calls.

  // Both kTimeline and kHistory fill in this field.
  std::optional<ValuesMismatched> mismatch;

  // kHistory fills in the remaining fields.
  std::vector<DriverCallRecord> calls;
  std::vector<Status> fallback_causes;
  std::vector<DeviceIndex> result_devices;  // Holds the device of each step that went into the result.
  std::optional<ExecutionEnded> ending;
};

struct ExecutionRecord {
  struct SlotWait {
    ClientIndex holder{};
    DurationSum time;
  };
  static constexpr std::size_t kMaxSlotWaits = 64;

  Origin origin;
  Time arrived;
  StepTimes time;
  DurationSum hung;             // The part of the compute time that was spent in hangs.
  std::vector<SlotWait> waits;  // There is one entry for each client that it waited behind.
  ExecutionDetails details;
};

// Keeps a record for each execution from ExecutionBegan until finish(). Events that come later, such as a
// step that outlives its failed execution, are ignored. Records are reused, so a long run does not allocate.
class ExecutionFold {
 public:
  // Each of the first `fast_clients` clients keeps a record for ever, which makes its executions cheaper.
  explicit ExecutionFold(ExecutionDetail detail, std::size_t fast_clients = position(ClientIndex::kNobody))
      : detail_(detail), fast_clients_(fast_clients) {}

  // Subscribes to the events that the level of detail needs, apart from ExecutionEnded, which the owner must
  // pass to finish(). An owner that needs only totals or plan steps may call begin() and add_step() itself
  // instead.
  void subscribe(EventSource& events);

  void begin(const ExecutionBegan& event) {
    ExecutionRecord* record = primary_of(event.origin.client);
    if (record == nullptr || record->origin.execution != kUnused) record = &allocate(event.origin);
    reset(*record, event);
  }

  void add_step(const StepRan& step) {
    ExecutionRecord* record = find(step.origin);
    if (record == nullptr) return;
    record->time.add(step.phases);
    if (detail_ != ExecutionDetail::kTotals || step.is_hang() || step.phases.slot_wait != Duration::zero())
      add_step_details(*record, step);
  }

  // Closes an execution and returns its record, which is valid until the next call. Its `origin` is no longer
  // meaningful. Returns null if the execution never began.
  ExecutionRecord* finish(const ExecutionEnded& event) {
    ExecutionRecord* record = primary_of(event.origin.client);
    if (record == nullptr || record->origin.execution != event.origin.execution) return finish_other(event);
    record->origin.execution = kUnused;
    return record;
  }

  // Returns null if the origin is not an execution in flight.
  ExecutionRecord* find(const Origin& origin) {
    ExecutionRecord* record = primary_of(origin.client);
    return record != nullptr && record->origin.execution == origin.execution ? record : find_other(origin);
  }

  // Returns the client's executions that are still in flight, in the order of their numbers.
  std::vector<ExecutionRecord*> in_flight(ClientIndex client);

 private:
  using Records = std::map<std::pair<ClientIndex, std::uint64_t>, ExecutionRecord>;
  // As an execution's number, this marks a record in `primary_` that is free.
  static constexpr std::uint64_t kUnused = ~std::uint64_t{0};

  ExecutionRecord* primary_of(ClientIndex client) {
    return primary_.has(client) ? primary_[client].get() : nullptr;
  }
  void reset(ExecutionRecord& record, const ExecutionBegan& event) const {
    record.origin = event.origin;
    record.arrived = event.arrived;
    record.time = {};
    record.hung = {};
    record.waits.clear();
    if (detail_ != ExecutionDetail::kTotals) clear_details(record);
  }
  static void clear_details(ExecutionRecord& record);
  ExecutionRecord& allocate(const Origin& origin);
  ExecutionRecord* find_other(const Origin& origin);
  ExecutionRecord* finish_other(const ExecutionEnded& event);
  void add_step_details(ExecutionRecord& record, const StepRan& step) const;
  void add_call(const CallEnded& event);
  void add_fallback(const FellBack& event);
  void add_mismatch(const ValuesMismatched& event);
  template <class FaultOrIncident>
  void add_fault(const FaultOrIncident& event);

  ExecutionDetail detail_;
  std::size_t fast_clients_;
  // Most clients run one execution at a time. Each has a record for that, which needs no search of the map.
  IndexedVector<ClientIndex, std::unique_ptr<ExecutionRecord>> primary_;
  Records others_;
  // Map nodes of finished executions, which are kept for reuse.
  std::vector<Records::node_type> spare_;
};

}  // namespace nnemu
