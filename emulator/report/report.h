#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/report/baseline_report.h"
#include "emulator/report/estimate.h"
#include "emulator/report/findings.h"
#include "emulator/report/power.h"
#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

// emulator/report collects a run's events into a Report, and writes it in every output format.
//
// A Report is plain data that refers to streams and devices by name, and holds no pointers. docs/reports.md
// describes each field under its name in JSON.
namespace nnemu {

inline constexpr int kReportFormat = 1;

struct CompilationReport {
  std::string stream;
  ResultCode status = ResultCode::kNoError;
  Time began;
  Duration took{};
  std::vector<StepReport> steps;
};

struct LatencyReport {
  Duration mean{};
  Duration min{};
  Duration p50{};
  Duration p90{};
  Duration p95{};
  Duration p99{};
  Duration max{};
  std::uint64_t samples = 0;
  bool exact = true;  // True if the percentiles are exact. If false, they may be up to 0.1% too high.
};

// Returns 0 if the whole is 0.
double share_of(Duration part, Duration whole);

struct WaitReport {
  std::string stream;  // The stream that held the slot.
  Duration mean{};     // The mean wait for each execution of the waiting stream.
};

// Summarises the executions that ended in one interval of the run.
struct Period {
  Time from;
  std::uint64_t executions = 0;
  std::uint64_t troubled = 0;  // The number that were wrong, failed, were late or fell back.
  Duration mean{};             // The mean and largest latency of the executions that returned a result.
  Duration max{};
  // The number of executions that returned a result, whether right or wrong.
  std::uint64_t results = 0;
};

struct CompileTotals {
  std::uint64_t count = 0;
  std::uint64_t cache_hits = 0;  // Hits and misses are counted for each step.
  std::uint64_t cache_misses = 0;
  // These are the duration of the first compilation, and the mean duration of all the others.
  Duration first{};
  Duration later_mean{};
};

// A recovery lasts from the death of a driver that the stream uses until the stream's next good result.
struct RecoveryReport {
  std::uint64_t count = 0;
  Duration longest{};
  bool pending = false;  // True if no good result followed the last death.
};

// Says where a stream's inputs came from.
enum class InputSource { kRandom, kGiven, kProgram };
Names<InputSource> names_of(InputSource);

// Counts the results that ended, and the frames that were dropped, in one interval of a stream's run.
struct FrameRatePeriod {
  Time from;
  Duration length{};
  std::uint64_t results = 0;
  std::uint64_t dropped = 0;
  double fps = 0;
};

// Describes a stage's part in the frames of its pipeline that returned a result.
struct StageShare {
  std::vector<std::string> after;     // The stages that it waits for.
  std::uint64_t frames = 0;           // It ran on this many frames.
  Duration per_frame{};               // The mean time from being ready to ending, on those frames.
  std::uint64_t critical_frames = 0;  // It was on the critical path of this many frames.
  // The mean time that it added to the critical path, over all frames.
  Duration critical{};
};

// Names what limits a stream. Either name may be empty.
struct Bottleneck {
  std::string stage;       // The stage that adds most to the critical path of a pipeline's frames.
  double stage_share = 0;  // It takes this fraction of that path.
  std::string device;      // The busiest of the devices that the stream uses.
  double device_load = 0;  // All streams together held its slots for this fraction of the stream's run.
};

// Describes the text that a language model generated.
struct TokenReport {
  std::uint64_t count = 0;
  LatencyReport first_token;  // It is measured from the arrival of each frame.
  double per_second = 0;      // The rate while decoding.
};

// Says whether heat slowed a stream down.
struct ThrottleReport {
  std::optional<Duration> after;  // The time from the stream's start to its first step that was slowed.
  Duration observed{};            // The time from the stream's start to the end of its last execution.
};

// A pipeline's executions are its frames. Each of its stages has a StreamReport too, whose executions are the
// runs of that stage.
struct StreamReport {
  std::string name;
  std::string model;
  std::uint64_t executions = 0;
  std::uint64_t ok = 0;
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;
  std::uint64_t stuck = 0;
  std::uint64_t dropped = 0;
  std::uint64_t fallbacks = 0;
  std::uint64_t late = 0;
  std::uint64_t retries = 0;
  std::uint64_t verified = 0;  // The number of ok and wrong executions whose values were checked.
  double largest_error = 0;
  LatencyReport latency;
  std::optional<Duration> first_result;  // The time from the stream's start to its first success.
  std::vector<StepReport> plan;          // The plan of the stream's last compilation.
  CompileTotals compiling;
  // The mean time in each part of the steps, over the executions that returned a result.
  TimeSplit time;
  // The part of `time.compute` that passed in hangs, until a watchdog or a crash ended them.
  Duration hung{};
  std::vector<WaitReport> waited_for;  // The longest wait comes first.
  RecoveryReport recovery;
  std::vector<Cause> fallback_causes;
  std::vector<Cause> failure_causes;
  std::vector<MismatchReport> mismatches;
  // The length of each period of `timeline`.
  Duration period{};
  std::vector<Period> timeline;  // Periods with no execution are left out.
  InputSource input_source = InputSource::kRandom;
  // The number of different inputs whose results were verified. Those of a program are not counted.
  std::uint64_t inputs_tried = 0;
  // The number of executions whose reference holds a NaN or cannot be computed.
  std::uint64_t no_reference = 0;
  std::optional<Duration> deadline;
  // The energy that the stream's steps used while they held a slot. It is absent if a step ran on a device
  // whose power is not known.
  std::optional<double> energy_joules;
  std::vector<Finding> findings;
  // Unless this is NNAPI, `plan` lists the file's nodes, and the next three describe its last compilation.
  Framework framework = Framework::kNnapi;
  std::vector<PartitionReport> partitions;
  std::vector<CpuNodeReport> cpu_nodes;
  std::optional<DelegateFailure> delegate_failure;
  // The first operator that it ran whose cost is unknown, if any. The stream then has no latencies.
  std::optional<std::string> unknown_cost;
  // The range of the real phone's median latency. It is absent if nothing is known of the error.
  std::optional<Estimate> estimate;
  std::vector<Caveat> caveats;
  std::optional<double> fps;      // The rate at which results were delivered.
  std::optional<double> min_fps;  // It is absent unless the stream ran for a whole second.
  std::vector<FrameRatePeriod> frame_rate;
  std::optional<double> energy_per_frame_joules;  // `energy_joules` divided by the number of results.
  // The percentage of the battery that the whole phone would use in an hour of this run.
  std::optional<double> battery_percent_per_hour;
  std::optional<ThrottleReport> throttling;  // It is absent if no device that the stream used can throttle.
  std::optional<Bottleneck> bottleneck;
  std::optional<TokenReport> tokens;
  std::vector<StreamReport> stages;
  std::optional<StageShare> share;  // It is set if this is a stage.
};

// Returns the other stream that this one mostly waited behind. Returns null if it mostly waited behind its
// own steps, which may mean a backlog or a device that was being reset.
const WaitReport* main_rival(const StreamReport& stream);

// An execution that fails never delivers its result, so it misses any deadline.
inline bool is_late(const ExecutionEnded& execution, const std::optional<Duration>& deadline) {
  return deadline &&
         (execution.outcome == Outcome::kFailed || execution.ended - execution.arrived > *deadline);
}

// Returns why the run gave a metric no value, such as "the stream has no deadline", or nothing if it has one.
std::string_view why_unmeasured(const StreamReport& stream, Metric metric);
// Returns a metric's value, in nanoseconds for a duration, or nothing if the run did not measure it.
std::optional<double> measure(const StreamReport& stream, Metric metric);
// Returns, for example, "12" or "4.60 ms".
std::string to_string(Metric metric, double value);

struct DeviceReport {
  std::string name;
  std::uint32_t slots = 1;
  std::uint64_t steps = 0;
  double load = 0;  // The fraction of the run for which the device's slots were held.
  std::uint32_t longest_queue = 0;
  double peak_heat = 0;
  DeviceTotals totals;
  std::vector<LeakRate> leak_rates;
  std::vector<CallErrors> errors;
  std::vector<IncidentReport> incidents;
  std::vector<Finding> findings;
};

struct FaultReport {
  std::string name;
  std::string device;
  Call call = Call::kExecute;
  std::string effect;
  std::uint64_t fired = 0;
  std::optional<Time> first_time;
  std::string first_match;
  std::uint64_t calls = 0;  // The number of calls of the fault's kind that reached its device.
  SourceLocation where;
};

struct ExpectationReport {
  std::string stream;
  Metric metric = Metric::kFailed;
  Bound bound;
  std::optional<double> actual;
  // True if the expectation passed.
  bool held = true;
  // True for a default expectation, and false for one that the scenario states.
  bool by_default = false;
  SourceLocation where;
  std::string why_unmeasured;  // Why `actual` is absent. It is empty if `actual` has a value.
};

// Returns, for example, "p99 < 30.0 ms".
std::string to_string(const ExpectationReport& expectation);
// Returns, for example, "was 41.2 ms".
std::string describe_actual(const ExpectationReport& expectation);

struct CallReport {
  std::string device;
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;
  std::string stream;  // It is empty if the call belongs to no stream.
  std::uint64_t execution = 0;
  Time began;
  Time ended;
};

struct Report {
  std::string name;
  std::uint64_t seed = 0;
  bool passed = true;
  Clock clock = Clock::kVirtual;
  Duration virtual_time{};
  Values values = Values::kAuto;
  bool values_verified = true;  // True if the values of every successful execution were checked.
  std::vector<StreamReport> streams;
  std::vector<DeviceReport> devices;  // The index is a DeviceIndex.
  std::vector<FaultReport> faults;    // The index is a FaultIndex.
  std::vector<ExpectationReport> expectations;
  // Says how the command failed under `exec`, such as "./app was ended by SIGSEGV".
  std::optional<std::string> command_failure;
  std::vector<std::string> hang;
  std::vector<std::string> leaks;  // Each describes one entry of `leaked_objects` in words.
  std::vector<LeakedObjects> leaked_objects;
  // Holds all compilations of a program, and the first 1,000 of each stream.
  std::vector<CompilationReport> compilations;
  std::uint64_t call_count = 0;
  std::vector<CallReport> calls;  // Holds the first 10,000 calls.
  std::string cpu;                // Describes in words which CPU the run had.
  std::vector<Finding> findings;  // These are about the whole run. Streams and devices have their own.
  std::string phone;              // It is empty if the scenario has no `phone`.
  PowerReport power;
  // It is absent unless the run was compared with an earlier report.
  std::optional<BaselineReport> baseline;
};

}  // namespace nnemu
