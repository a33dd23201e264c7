#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/timing/step_timer.h"
#include "runtime/device/request.h"

// The time of a model that is not static depends on which operations run and on their shapes. A trace records
// those, so that any device can time the same run again without computing it.
namespace nnemu {

// A model, after all the models that it refers to. A trace names each by its position in this list.
using ModelList = std::span<const Model* const>;

class RunTrace {
 public:
  // Gives the timer the events of the run. Returns false unless the run then ends as it did when it was
  // recorded, which is either at its end or at a loop's timeout.
  bool replay(ModelList models, StepTimer& timer) const;
  std::size_t bytes() const { return events_.size() * sizeof(Event) + sections_.size() * sizeof(Section); }

 private:
  friend class TraceRecorder;

  struct Event {
    enum class Kind : std::uint8_t { kOperation, kLoopEntered, kLoopContinues, kLoopLeft };
    bool operator==(const Event& other) const;

    Kind kind = Kind::kOperation;
    std::uint32_t model = 0;
    OperationIndex operation{};
    ops::OperationLoad load;
  };
  // The events up to a kLoopContinues or to the end of the run, and how many times in a row they happened.
  struct Section {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::uint64_t repeats = 1;
  };
  // With kNever, the last section repeats for ever.
  enum class Ending { kFinished, kLoopTimeout, kNever };
  // The event at which a timer failed.
  struct Stop {
    std::size_t event = 0;
    Status status;
  };

  // `times` has an entry for each event.
  std::optional<Stop> play(const Section& section, ModelList models, std::span<const OperationTime> times,
                           StepTimer& timer) const;
  Stop play_for_ever(ModelList models, std::span<const OperationTime> times, StepTimer& timer) const;

  std::vector<Event> events_;
  std::vector<Section> sections_;
  Ending ending_ = Ending::kFinished;
};

// Passes a run's events to a timer, and records them. If it finds that a loop can never end, it gives the
// timer the remaining iterations without letting the executor compute them.
class TraceRecorder final : public cpu::RunObserver {
 public:
  // Both arguments must outlive the recorder.
  TraceRecorder(ModelList models, StepTimer& timer) : models_(models), timer_(timer) {}

  // Returns nothing if the run had too many events to keep, or if it failed but not at a loop's timeout.
  std::optional<RunTrace> finish(const Status& outcome) &&;

  Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                       std::span<std::byte* const> outputs) override;
  bool reads_values() const override { return false; }
  void loop_entered() override;
  Status loop_continues() override;
  void loop_left() override;

 private:
  using Event = RunTrace::Event;

  const OperationTime& record(const Event& event);
  void close_section();
  void watch_outputs(const Model& model, OperationIndex index, const OperationView& operation,
                     std::span<std::byte* const> outputs);
  bool loop_never_ends();
  void find_deciding_outputs();

  ModelList models_;
  StepTimer& timer_;
  RunTrace trace_;
  std::vector<OperationTime> times_;  // There is one for each of the trace's events.
  std::size_t section_begin_ = 0;     // The first event that belongs to no section yet.
  std::uint32_t latest_model_ = 0;
  bool is_complete_ = true;

  // The outputs of each loop's body that decide what the loop does next. They are found on first use.
  std::optional<std::set<std::pair<const Model*, OperandIndex>>> deciding_;
  // While a loop is being watched, this has a list for each iteration, with the hashes of those outputs.
  std::vector<std::vector<ContentHash>> watched_;
};

}  // namespace nnemu
