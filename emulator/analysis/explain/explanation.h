#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/scenario/load.h"

// Where a model's operations or nodes went, why, what that costs and what to change, as plain data. Text may
// hold users' names as they are. docs/explain.md describes each field under its name in JSON.
namespace nnemu {

// One stream's or stage's results in one run of the whole scenario.
struct Trial {
  LatencyReport latency;
  TimeSplit time;
  std::optional<Duration> first_result;
  Duration start_up{};                    // The compilation time, including any in the first execution.
  std::optional<Duration> next_start_up;  // The compilation time after the application restarts.
  std::uint64_t executions = 0;           // This leaves out the dropped ones.
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;  // This includes the stuck executions.
  std::uint64_t late = 0;
  std::uint64_t fallbacks = 0;
  double largest_error = 0;
  // The number of steps in the stream's plan.
  std::size_t steps = 0;
  // An operator whose cost is unknown, if the stream ran one. The latencies and times are then 0.
  std::optional<std::string> unknown_cost;
  std::uint64_t dropped = 0;
  std::optional<double> fps;
  std::optional<Estimate> estimate;

  ErrorMargin margin() const { return {estimate, latency.p50, time.compute}; }
  bool has_results() const { return failed < executions; }
  bool mostly_fails() const { return 2 * failed > executions; }
  // Returns true if the latency is known, and describes most of the executions.
  bool has_latency() const { return has_results() && !mostly_fails() && !unknown_cost; }
  // Returns the mean time of an execution, without waiting and compiling.
  Duration working_time() const { return sum_of(time) - time.fence_wait - time.slot_wait - time.compile; }
};

struct Suggestion {
  enum class Kind {
    kDevices,
    kDelegates,
    kPartitionLimits,
    kSupport,
    kAllSupport,
    kRelaxed,
    kBurst,
    kTogether,
    kCache,
    kFastest
  };
  // What the change improves. kResults means that it fixes a stream whose executions mostly fail or are
  // wrong. `before` and `after` are then mean latencies, but their difference means little.
  enum class Goal { kResults, kMeanLatency, kFirstResult, kNextStartUp };
  Kind kind = Kind::kDevices;
  std::string change;  // The change in words, such as "Use only npu".
  std::vector<Override> overrides;
  Goal goal = Goal::kMeanLatency;
  Duration before{};  // These two give the goal's value without and with the change.
  Duration after{};
  // The stream's results with the change. For a change to a stage, these and the goal are its pipeline's.
  Trial trial;
  std::string caution;        // What gets worse, if anything does.
  bool speculative = false;   // The gain assumes a speed that the scenario does not state.
  bool within_error = false;  // A real phone may show no gain, because the two error ranges overlap.

  Duration gain() const { return before - after; }
};
Names<Suggestion::Kind> names_of(Suggestion::Kind);
Names<Suggestion::Goal> names_of(Suggestion::Goal);

// A stage that is on the critical path of at least one of its pipeline's frames.
struct CriticalStage {
  std::string stage;
  std::string devices;     // For example, "npu + cpu".
  double frames = 0;       // The fraction of the frames whose critical path it is on.
  Duration time{};         // The mean time that it adds to a frame.
  double share = 0;        // That time as a fraction of the mean latency.
  Duration slot_wait{};    // The mean wait for a slot in each of its runs.
  std::string waited_for;  // The client that it mostly waited behind. It may be empty.
};

// Explains a stream, a pipeline or a stage. A pipeline has no placement and no suggestions of its own.
struct StreamExplanation {
  std::string name;
  std::string model;
  Framework framework = Framework::kNnapi;
  std::string verdict;    // It compares the stream with the CPU, and counts any bad results.
  std::string diagnosis;  // It gives the main cause, and may be empty.
  Trial current;
  Trial cpu_alone;
  bool within_error = false;  // The error ranges of those two overlap, so either may be the faster one.
  PlacementReport placement;
  // Why the framework could not create its interpreter with the stream's own delegates, if it could not.
  std::optional<DelegateFailure> delegate_failure;
  Duration fallback_time{};   // The part of current.time that is outside the plan's steps.
  double overhead_share = 0;  // The share of the steps' time that goes to dispatch and transfer.
  // The number of executions after which the time saved equals the extra compilation time, compared with the
  // CPU. It is empty if the stream is not faster than the CPU.
  std::optional<std::uint64_t> runs_to_repay;
  // If the model is too small to gain from its devices, its work would have to grow by this factor to match
  // the CPU.
  std::optional<double> break_even_work;
  std::vector<std::string> notes;
  std::vector<Suggestion> suggestions;  // The best one comes first.
  std::optional<Suggestion> headroom;   // The result of the `fastest` partitioner, even if it is no better.

  // The remaining fields are for a pipeline.
  bool is_pipeline = false;
  std::vector<CriticalStage> critical_path;  // A stage comes after those that it waits for.
  Duration waiting_to_start{};               // The mean time from a frame's arrival until it begins.
  std::vector<StreamExplanation> stages;     // There is one for each stage that runs a model.
};

struct Explanation {
  std::string name;
  std::uint64_t seed = 0;
  bool passed = true;  // All of the scenario's expectations passed.
  std::vector<StreamExplanation> streams;
  std::size_t streams_left_out = 0;
  std::string cpu;  // It describes the CPU that streams are compared with.
};

}  // namespace nnemu
