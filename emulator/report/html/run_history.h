#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "emulator/report/html/device_history.h"
#include "emulator/report/html/fair_sample.h"
#include "emulator/report/html/page.h"
#include "emulator/report/recorder.h"
#include "emulator/report/tally/latency_tally.h"
#include "emulator/report/trace/timeline.h"

namespace nnemu::html {

// Collects what a page shows of a run beyond its Report, in memory that does not grow with the length of the
// run.
class RunHistory final : public trace::TimelineReader {
 public:
  static constexpr std::size_t kMaxStreams = 48;
  static constexpr std::size_t kSlowestKept = 10;  // The number of slowest executions kept for each stream.

  // The scenario must outlive the history.
  explicit RunHistory(const Scenario& scenario, Recorder::Clients clients = Recorder::Clients::kWorkload);

  void subscribe(EventSource& events) override;

  bool is_of_a_program() const { return clients_ == Recorder::Clients::kProgram; }

  // Adds the timeline and the charts of latency.
  void add_charts(Page& page, const Report& report) const;
  // Adds a graph for each plan that a stream ended with.
  void add_graphs(Page& page) const;

 private:
  static constexpr std::size_t kActivitiesAndStepsKept = 16'000;
  static constexpr std::size_t kMarksKept = 1'500;
  static constexpr std::size_t kMaxPeriods = 400;

  struct StreamHistory {
    std::map<Duration, std::uint64_t> latencies;  // The keys are rounded down to ten significant bits.
    Timeline periods{kMaxPeriods};
    std::vector<trace::Activity> slowest;  // The slowest comes first.
    std::shared_ptr<const PlacementReport> placement;
    std::uint64_t executions = 0;  // The number that ended or got stuck, whether or not they are kept.
    Time last_ended;
  };

  void client_started(const ClientStarted& event);
  void compilation_ended(const CompilationEnded& event);
  void call_ended(const CallEnded& event) { devices_[event.device].add(event); }
  void device_incident(const DeviceIncident& event) { devices_[event.device].add(event); }
  void fault_fired(const FaultFired& event);
  bool has_new_plan(const CompilationEnded& event) const;

  void add_step(const StepSpan& step, const std::optional<StepPosition>& previous) override;
  void add_activity(trace::Activity&& activity) override;
  void add_mark(trace::Mark&& mark) override;

  std::vector<const trace::Activity*> kept_activities() const;
  std::string describe_sampling(std::size_t activities, std::size_t marks, std::size_t streams) const;
  void write_stream(JsonWriter& json, ClientIndex client, const StreamReport& report) const;

  Recorder::Clients clients_;
  std::vector<WorkloadClient> declared_;  // It is empty if the clients belong to a program.
  IndexedVector<ClientIndex, StreamHistory> streams_;
  IndexedVector<DeviceIndex, DeviceHistory> devices_;
  // For sampling, activities are of one kind if they have the same stream and outcome, and agree in being a
  // compilation, falling back, being late and meeting a fault.
  FairSample<std::tuple<ClientIndex, bool, Outcome, bool, bool, bool>, trace::Activity> activities_{
      kActivitiesAndStepsKept};
  FairSample<std::tuple<std::optional<DeviceIndex>, ClientIndex, std::string>, trace::Mark> marks_{
      kMarksKept};
  std::uint64_t activity_count_ = 0;
  std::uint64_t mark_count_ = 0;
  bool steps_left_out_ = false;
};

}  // namespace nnemu::html
