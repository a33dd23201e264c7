#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/scenario/load.h"

// Where a model's operations went, why, what that costs and what to change, as plain data. Text may hold
// users' names as they are. docs/explain.md describes each field under its name in JSON.
namespace nnemu {

// How a stream fared in one run of the whole scenario.
struct Trial {
  LatencyReport latency;
  TimeSplit time;
  std::optional<Duration> first_result;
  Duration start_up{};                    // Compiling, whether at prepare or in the first execution.
  std::optional<Duration> next_start_up;  // The same when the application starts again.
  std::uint64_t executions = 0;
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;  // With the stuck ones.
  std::uint64_t late = 0;
  std::uint64_t fallbacks = 0;
  double largest_error = 0;
  std::size_t steps = 0;

  bool has_results() const { return failed < executions; }
  bool mostly_fails() const { return 2 * failed > executions; }
  // What an execution takes once it is compiled, if it waits for nothing.
  Duration working_time() const { return sum_of(time) - time.fence_wait - time.slot_wait - time.compile; }
};

struct Suggestion {
  enum class Kind { kDevices, kSupport, kAllSupport, kRelaxed, kBurst, kTogether, kCache, kFastest };
  // kResults is for a stream that mostly fails or errs. Its values are mean latencies, and their difference
  // means little.
  enum class Goal { kResults, kMeanLatency, kFirstResult, kNextStartUp };
  Kind kind = Kind::kDevices;
  std::string change;  // "Name the devices: npu"
  std::vector<Override> overrides;
  Goal goal = Goal::kMeanLatency;
  Duration before{};  // The goal's value without the change, and with it.
  Duration after{};
  Trial trial;
  std::string caution;       // What gets worse, such as values that go wrong. Empty if nothing does.
  bool speculative = false;  // It rests on a speed that the scenario does not state, as `caution` says.

  Duration gain() const { return before - after; }
};
Names<Suggestion::Kind> names_of(Suggestion::Kind);
Names<Suggestion::Goal> names_of(Suggestion::Goal);

struct StreamExplanation {
  std::string name;
  std::string model;
  std::string verdict;    // One sentence, and a second if results are wrong.
  std::string diagnosis;  // Another, with the main cause. May be empty.
  Trial current;
  Trial cpu_alone;
  PlacementReport placement;
  Duration fallback_time{};   // The part of current.time that is outside the plan's steps.
  double overhead_share = 0;  // Dispatch and transfer, of the steps' time.
  // After so many executions it has made up for starting later than the CPU alone. Nothing if it never does.
  std::optional<std::uint64_t> runs_to_repay;
  // For a model that is too small: how many times its work it would take to draw level with the CPU alone.
  std::optional<double> break_even_work;
  std::vector<std::string> notes;
  std::vector<Suggestion> suggestions;  // The best first.
  std::optional<Suggestion> headroom;   // The `fastest` partitioner, whether or not it gains.
};

struct Explanation {
  std::string name;
  std::uint64_t seed = 0;
  bool passed = true;  // The scenario's expectations held.
  std::vector<StreamExplanation> streams;
  std::size_t streams_left_out = 0;
  std::string cpu;  // Which CPU "the CPU alone" is, in words.
};

}  // namespace nnemu
