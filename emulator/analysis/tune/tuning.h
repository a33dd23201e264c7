#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/scenario/load.h"

// The result of `nnemu tune`, as plain data. Text may hold users' names as they are. docs/tune.md describes
// each field under its name in JSON.
namespace nnemu::tune {

// The figure that the search makes as low as it can.
enum class Goal { kEnergy, kLatency };
Names<Goal> names_of(Goal);

// Says where one model stream or stage runs.
struct Assignment {
  std::string stream;    // A stage is called "PIPELINE/STAGE".
  std::string own_name;  // This leaves out a stage's pipeline. Either name may itself contain a slash.
  std::vector<std::string> devices;  // They are in the order of their first step, and the CPU is "cpu".
  std::size_t steps = 0;
  bool relaxed = false;
  std::string precision;  // It is empty unless the model is converted.
  // It is false if the values may differ from the original model's, and nothing has compared them.
  bool values_checked = true;
};
// Returns text such as "npu", "gpu relaxed" or "npu+cpu int8 (6 steps)".
std::string to_string(const Assignment& assignment);

struct StreamFigures {
  std::string name;
  LatencyReport latency;
  std::optional<Estimate> estimate;
  std::optional<double> fps;
  std::uint64_t dropped = 0;
};

// What one run of the whole scenario measured.
struct RunFigures {
  Duration latency{};  // The sum of the streams' mean latencies.
  std::optional<double> energy_joules;
  std::uint64_t executions = 0;  // This includes the dropped ones.
  std::uint64_t dropped = 0;
  std::uint64_t failed = 0;  // This includes the stuck ones.
  std::vector<StreamFigures> streams;
  // Each is an expectation that failed, or another reason why the placement cannot be chosen.
  std::vector<std::string> failures;
};

// One placement of every stream and stage.
struct Choice {
  bool chosen = false;
  bool as_written = false;
  // It is true if the errors of the estimates could explain the chosen placement's lead over this one.
  bool within_error = false;
  RunFigures figures;
  std::vector<Assignment> assignments;
  std::vector<Override> overrides;  // These turn the scenario into this choice.

  bool passed() const { return figures.failures.empty(); }
};

// An option of one stream or stage that the search left out.
struct ExcludedOption {
  Assignment assignment;
  std::string reason;
};

// The result for one scenario on one phone.
struct Tuning {
  std::string phone;  // It is empty if the scenario has no `phone`.
  Goal goal = Goal::kLatency;
  // The best choice comes first. It is `chosen` unless nothing meets the expectations.
  std::vector<Choice> choices;
  std::vector<ExcludedOption> excluded;
  double combinations = 0;
  bool exhaustive = false;  // True if every combination ran at full length.
  std::uint64_t runs = 0;
  std::uint64_t short_runs = 0;
  std::vector<std::string> notes;
  std::string scenario;  // The chosen scenario as YAML. It is empty if nothing was chosen.
  std::string output;    // The caller sets this to the name of the file that holds `scenario`.

  bool passed() const { return !choices.empty() && choices.front().chosen; }
};

}  // namespace nnemu::tune
