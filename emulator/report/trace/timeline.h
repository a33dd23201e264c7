#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/report/tally/executions.h"
#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

// Turns a run into the things that a timeline shows. The trace and the page both draw these.
namespace nnemu::trace {

// An execution with its steps, or a compilation.
struct Activity {
  bool is_compilation() const { return origin.execution == 0; }
  Duration length() const { return ended - began; }

  Origin origin;
  Time began;  // For an execution, this is its arrival.
  Time ended;
  Outcome outcome = Outcome::kOk;
  // False if there was no compilation to run the execution on.
  bool ran = true;
  bool fell_back = false;
  bool late = false;
  bool met_fault = false;  // True if a fault fired or an incident occurred on one of its calls.
  std::uint32_t retries = 0;
  std::string detail;           // Says why it failed or was wrong.
  std::vector<StepSpan> steps;  // Holds the first ExecutionDetails::kMaxSteps, in the order they ended.
  // Counts all the steps, including those that `steps` has no room for.
  std::uint64_t step_count = 0;
  std::optional<Origin> after;             // The execution that this one waited for, if any.
  std::optional<StepPosition> after_step;  // The last step of that execution.
  std::optional<Origin> frame;  // If this is a run of a pipeline's stage, it belongs to this frame.
  bool is_frame = false;        // True for a pipeline's frame, whose steps belong to its stages.
};

// Something that took no time, such as a fault, an incident or a fallback.
struct Mark {
  enum class Kind { kFault, kIncident, kFallback, kStuck, kDropped };
  Kind kind = Kind::kFault;
  Time time;
  std::optional<DeviceIndex> device;  // A mark without a device belongs to its stream.
  Origin origin;
  std::string title;
  std::string detail;
};
Names<Mark::Kind> names_of(Mark::Kind);

// Passes steps, activities and marks to a subclass as they end. Its memory does not grow with the run.
class TimelineReader : public EventReader {
 public:
  // The scenario must outlive the reader.
  explicit TimelineReader(const Scenario& scenario) : scenario_(scenario), workload_(clients_of(scenario)) {}

  void subscribe(EventSource& events) override;

 protected:
  // `previous` is the step before this one in the same execution.
  virtual void add_step(const StepSpan& step, const std::optional<StepPosition>& previous) = 0;
  virtual void add_activity(Activity&& activity) = 0;
  virtual void add_mark(Mark&& mark) = 0;

  const Scenario& scenario() const { return scenario_; }
  // Returns an empty name for ClientIndex::kNobody.
  std::string_view stream_name(ClientIndex client) const;
  std::optional<Duration> deadline_of(ClientIndex client) const;

 private:
  struct EndedExecution {
    std::uint64_t number = 0;
    std::optional<StepPosition> last_step;
  };
  struct Client {
    std::string name;
    const StreamSpec* settings = nullptr;
    std::vector<EndedExecution> recent;  // A ring buffer, indexed by execution number.
  };

  void client_started(const ClientStarted& event);
  void compilation_ended(const CompilationEnded& event);
  void fell_back(const FellBack& event);
  void step_ran(const StepRan& event);
  void fault_fired(const FaultFired& event);
  void device_incident(const DeviceIncident& event);
  void execution_ended(const ExecutionEnded& event);
  void execution_dropped(const ExecutionDropped& event);
  void run_ended(const RunEnded& event);

  void move_details(ExecutionDetails& details, Activity& activity) const;
  std::optional<StepPosition> last_step_of(Origin origin);
  bool is_pipeline(ClientIndex client) const;

  const Scenario& scenario_;
  std::vector<WorkloadClient> workload_;
  IndexedVector<ClientIndex, Client> clients_;
  ExecutionFold executions_{ExecutionDetail::kTimeline};
};

}  // namespace nnemu::trace
