#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"
#include "runtime/partition/plan.h"

// What happened in a run, as plain data that names things and refers to nothing. docs/reports.md describes
// each field under its name in JSON.
namespace nnemu {

inline constexpr int kReportFormat = 1;
inline constexpr std::string_view kInterpreterName = "interpreter";

struct StepReport {
  std::string device;
  std::vector<std::uint32_t> operations;  // As the client numbered them.
  std::vector<std::string> kinds;         // "CONV_2D" and so on, each once.
  bool referenced = false;                // It belongs to a model that an IF or WHILE refers to.
  CacheOutcome cache = CacheOutcome::kOff;
};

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
  bool exact = true;  // Otherwise percentiles may be up to 0.1% too high.
};

// Where the time of a stream's steps went, as a mean for each execution that returned a result.
struct TimeSplit {
  Duration dispatch{};
  Duration transfer{};
  Duration fence_wait{};
  Duration slot_wait{};
  Duration compile{};
  Duration wake_up{};
  Duration reload{};
  Duration compute{};
  Duration throttled{};
};

inline constexpr Duration TimeSplit::* kTimeParts[] = {
    &TimeSplit::dispatch,  &TimeSplit::transfer, &TimeSplit::fence_wait,
    &TimeSplit::slot_wait, &TimeSplit::compile,  &TimeSplit::wake_up,
    &TimeSplit::reload,    &TimeSplit::compute,  &TimeSplit::throttled};
Duration sum_of(const TimeSplit& time);

// 0 if the whole is.
double share_of(Duration part, Duration whole);

struct WaitReport {
  std::string stream;  // Who held the slot.
  Duration mean{};     // For each execution of the stream that waited.
};

// The executions that ended in one stretch of the run.
struct Period {
  Time from;
  std::uint64_t executions = 0;
  std::uint64_t troubled = 0;  // Wrong, failed, late or fallen back.
  Duration mean{};             // These two cover only the executions that returned a result.
  Duration max{};
  std::uint64_t results = 0;
};

struct CompileTotals {
  std::uint64_t count = 0;
  std::uint64_t cache_hits = 0;  // These two count steps.
  std::uint64_t cache_misses = 0;
  Duration first{};
  Duration later_mean{};
};

// From the death of a driver that the stream uses to the stream's next good result.
struct RecoveryReport {
  std::uint64_t count = 0;
  Duration longest{};
  bool pending = false;  // No good result followed the last death.
};

// Fallbacks or failures that have the same reason.
struct Cause {
  enum class Scope { kCompilation, kExecution, kStep };
  Scope scope = Scope::kExecution;
  ResultCode status = ResultCode::kNoError;
  std::string reason;
  std::uint64_t count = 0;
  std::uint64_t first_execution = 0;
  Time first_time;
};
Names<Cause::Scope> names_of(Cause::Scope);

struct DepartureReport {
  std::uint64_t execution = 0;
  std::string tensor;
  std::string operation;
  std::string device;
  std::string detail;
};

// Where a stream's inputs came from.
enum class InputSource { kRandom, kGiven, kProgram };
Names<InputSource> names_of(InputSource);

struct StreamReport {
  std::string name;
  std::string model;
  std::uint64_t executions = 0;
  std::uint64_t ok = 0;
  std::uint64_t wrong = 0;
  std::uint64_t failed = 0;
  std::uint64_t stuck = 0;
  std::uint64_t fallbacks = 0;
  std::uint64_t late = 0;
  std::uint64_t retries = 0;
  std::uint64_t verified = 0;  // Of the ok and wrong ones, those whose values are known to be so.
  double largest_error = 0;
  LatencyReport latency;
  std::optional<Duration> first_result;  // From its start to its first success.
  std::vector<StepReport> plan;          // Of its last compilation.
  CompileTotals compiling;
  TimeSplit time;
  Duration hung{};  // The part of time.compute that passed in hangs, until a watchdog or a crash ended them.
  std::vector<WaitReport> waited_for;  // Longest first.
  RecoveryReport recovery;
  std::vector<Cause> fallback_causes;
  std::vector<Cause> failure_causes;
  std::vector<DepartureReport> departures;
  Duration period{};
  std::vector<Period> timeline;  // Periods with no execution are left out.
  InputSource input_source = InputSource::kRandom;
  std::uint64_t inputs_tried =
      0;  // Different inputs whose results were verified. A program's are not counted.
  std::uint64_t no_reference = 0;  // Executions whose reference holds a NaN or cannot be computed.
  std::optional<Duration> deadline;
  // What its steps used while they held a slot. Nothing if one ran on a device whose power is not known.
  std::optional<double> energy_joules;
};

// The other stream that it mostly waited behind. Null if it mostly waited after steps of its own, which may
// mean a backlog or a device that was being reset.
const WaitReport* main_rival(const StreamReport& stream);

// An execution that fails never delivers its result, so it misses any deadline.
inline bool is_late(const ExecutionEnded& execution, const std::optional<Duration>& deadline) {
  return deadline &&
         (execution.outcome == Outcome::kFailed || execution.ended - execution.arrived > *deadline);
}

// Returns why the run gave a metric no value, such as "the stream has no deadline". Empty if it has one.
std::string_view why_unmeasured(const StreamReport& stream, Metric metric);
// In nanoseconds for a duration. Nothing if the run did not measure it.
std::optional<double> measure(const StreamReport& stream, Metric metric);
// "12" or "4.60 ms".
std::string to_string(Metric metric, double value);

// Calls of one kind that a driver answered with one error.
struct CallErrors {
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;
  std::uint64_t count = 0;
  std::string first_reason;
};

struct IncidentReport {
  DeviceIncident::Kind kind = DeviceIncident::Kind::kDied;
  std::uint64_t count = 0;
  Time first_time;
  std::string detail;
};

// What a driver loses with each call of one kind.
struct LeakRate {
  std::string call;
  std::uint64_t memory_bytes = 0;
  std::uint64_t handles = 0;
};

struct DeviceReport {
  std::string name;
  std::uint32_t slots = 1;
  std::uint64_t steps = 0;
  double load = 0;  // The share of the run for which its slots were held.
  std::uint32_t longest_queue = 0;
  double peak_heat = 0;
  DeviceTotals totals;
  std::vector<LeakRate> leak_rates;
  std::vector<CallErrors> errors;
  std::vector<IncidentReport> incidents;
};

struct FaultReport {
  std::string name;
  std::string device;
  Call call = Call::kExecute;
  std::string effect;
  std::uint64_t fired = 0;
  std::optional<Time> first_time;
  std::string first_match;
  std::uint64_t calls = 0;  // Of its kind that reached its device.
  SourceLocation where;
};

struct ExpectationReport {
  std::string stream;
  Metric metric = Metric::kFailed;
  Bound bound;
  std::optional<double> actual;
  bool held = true;
  bool by_default = false;
  SourceLocation where;
  std::string why_unmeasured;  // Empty if there is an `actual`.
};

std::string to_string(const ExpectationReport& expectation);        // "p99 < 30.0 ms"
std::string describe_actual(const ExpectationReport& expectation);  // "was 41.2 ms"

struct CallReport {
  std::string device;
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;
  std::string stream;  // Empty if it was nobody's.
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
  bool values_verified = true;  // Every execution that succeeded was judged.
  std::vector<StreamReport> streams;
  std::vector<DeviceReport> devices;  // By DeviceIndex.
  std::vector<FaultReport> faults;    // By FaultIndex.
  std::vector<ExpectationReport> expectations;
  std::optional<std::string> command_failure;  // Under `exec`: "./app was ended by SIGSEGV".
  std::vector<std::string> hang;
  std::vector<std::string> leaks;
  std::vector<CompilationReport> compilations;  // All of a program's, and the first 1,000 of each stream's.
  std::uint64_t call_count = 0;
  std::vector<CallReport> calls;  // The first 10,000.
  std::string cpu;                // Which CPU the run had, in words.
};

}  // namespace nnemu
