#pragma once

#include <map>
#include <tuple>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/report/html/device_history.h"
#include "emulator/report/html/fair_sample.h"
#include "emulator/report/html/page.h"
#include "emulator/report/recorder.h"
#include "emulator/report/tally/latency_tally.h"
#include "emulator/report/trace/episodes.h"

namespace nnemu::html {

// What a page draws of a run beyond its Report, in memory that does not grow with the length of the run.
class RunHistory final : public trace::EpisodeReader {
 public:
  static constexpr std::size_t kMaxStreams = 48;
  static constexpr std::size_t kSlowestKept = 10;  // Of each stream.

  // The scenario must outlive it.
  explicit RunHistory(const Scenario& scenario, Recorder::Clients clients = Recorder::Clients::kWorkload);

  void client_started(const ClientStarted& event) override;
  void compilation_ended(const CompilationEnded& event) override;

  bool is_of_a_program() const { return clients_ == Recorder::Clients::kProgram; }

  // Adds the timeline and the charts of latency.
  void add_charts(Page& page, const Report& report) const;
  // Adds a graph for each plan that a stream ended with.
  void add_graphs(Page& page) const;

 private:
  static constexpr std::size_t kEpisodesAndStepsKept = 16'000;
  static constexpr std::size_t kMarksKept = 1'500;
  static constexpr std::size_t kMaxPeriods = 400;

  // Each step's device and size.
  using PlanOutline = std::vector<std::pair<DeviceIndex, std::size_t>>;

  struct StreamHistory {
    std::map<Duration, std::uint64_t> latencies;  // Rounded down to ten significant bits.
    Timeline periods{kMaxPeriods};
    std::vector<trace::Episode> slowest;  // The slowest first.
    std::optional<PlanOutline> outline;
    PlacementReport placement;
  };

  void add_step(const trace::StepSpan& step, const std::optional<trace::StepPlace>& previous) override;
  void add_episode(trace::Episode&& episode) override;
  void add_mark(trace::Mark&& mark) override;

  const StreamSpec* spec_of(ClientIndex client) const;
  std::vector<const trace::Episode*> kept_episodes() const;
  std::string describe_sampling(std::size_t episodes, std::size_t marks, const Report& report) const;
  void write_stream(JsonWriter& json, ClientIndex client, const StreamReport& report) const;

  Recorder::Clients clients_;
  IndexedVector<ClientIndex, StreamHistory> streams_;
  IndexedVector<DeviceIndex, DeviceHistory> devices_;
  // A kind of episode is a stream's executions or compilations that fared alike.
  FairSample<std::tuple<ClientIndex, bool, Outcome, bool, bool, bool>, trace::Episode> episodes_{
      kEpisodesAndStepsKept};
  FairSample<std::tuple<std::optional<DeviceIndex>, ClientIndex, std::string>, trace::Mark> marks_{
      kMarksKept};
  std::uint64_t episode_count_ = 0;
  std::uint64_t mark_count_ = 0;
  bool steps_left_out_ = false;
};

}  // namespace nnemu::html
