#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "emulator/simulation/events.h"

// A finding is a fact about a run that the summary and the page state in a sentence. Findings are data, so
// that the JSON report has them too. text/findings.h turns them into words.
namespace nnemu {

// This is defined in report.h, which includes this file.
struct Report;

// Counts the fallbacks or failures that have the same reason.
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

// Says where the values of a wrong execution first differed from the reference.
struct MismatchReport {
  std::uint64_t execution = 0;
  std::string tensor;
  std::string operation;
  std::string device;
  std::string detail;
};

// Counts the calls of one kind that a driver answered with the same error.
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

// Says how much a driver leaks with each call of one kind.
struct LeakRate {
  std::string call;
  std::uint64_t memory_bytes = 0;
  std::uint64_t handles = 0;
};

// Counts the operations of one kind, or on one device.
struct OperationCount {
  std::string name;
  std::uint64_t count = 0;
};

// Says in which part of the summary a finding is shown.
enum class FindingTopic { kEvents, kPlacement, kLatency };

// Each kind of finding is a struct with its name in JSON and its topic.
namespace finding {

// These are about a stream's results.

struct WrongValues {
  static constexpr std::string_view kKind = "wrong_values";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  MismatchReport mismatch;
};

struct Failures {
  static constexpr std::string_view kKind = "failures";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  Cause cause;
  bool driver_was_dead = false;  // Compiling failed because a driver that had died supports no operations.
};

struct Fallbacks {
  static constexpr std::string_view kKind = "fallbacks";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  Cause cause;
};

// The stream keeps using a compilation whose driver died. Android never prepares a model again by itself.
struct CompilationLost {
  static constexpr std::string_view kKind = "compilation_lost";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
};

struct NoRecovery {
  static constexpr std::string_view kKind = "no_recovery";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
};

struct Recovered {
  static constexpr std::string_view kKind = "recovered";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  std::uint64_t count = 0;
  Duration longest{};
};

// These are about a device.

struct Incident {
  static constexpr std::string_view kKind = "incident";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  IncidentReport incident;
};

// The runtime worked around these errors without telling the application.
struct HiddenErrors {
  static constexpr std::string_view kKind = "hidden_errors";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  CallErrors errors;
};

struct DriverLeak {
  static constexpr std::string_view kKind = "driver_leak";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  std::uint64_t memory_bytes = 0;
  std::uint64_t handles = 0;
  std::vector<LeakRate> rates;
};

// These are about the whole run.

struct Hang {
  static constexpr std::string_view kKind = "hang";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  std::string detail;
};

// Nothing went wrong, and yet no accelerator was used.
struct AllOnCpu {
  static constexpr std::string_view kKind = "all_on_cpu";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
};

// A program asked about a model's operations, and was told that some are not supported. A framework's NNAPI
// delegate leaves the nodes behind those on the CPU.
struct UnsupportedInQuery {
  static constexpr std::string_view kKind = "unsupported_in_query";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  std::uint32_t operation_count = 0;
  std::vector<CpuNodeReport> cpu_nodes;
  std::uint64_t count = 1;  // The number of queries that had this answer.
};

struct NeverFreed {
  static constexpr std::string_view kKind = "never_freed";
  static constexpr FindingTopic kTopic = FindingTopic::kEvents;
  LeakedObjects objects;
};

// These are about a stream's first plan. PlanNotes adds them.

struct ExcludedOperations {
  static constexpr std::string_view kKind = "excluded_operations";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  // The devices that do not get the operations. It is empty if that is every accelerator.
  std::vector<std::string> devices;
  Exclusion::Rule rule = Exclusion::Rule::kOperations;
  std::optional<std::uint64_t> pattern;  // For Rule::kExcept, this is the position in `supports.except`.
  std::vector<OperationCount> kinds;     // The most common kind comes first.
  bool whole_model = false;
  std::string reason;
  bool by_delegate = false;  // The operations are nodes, and `devices` names a framework's delegates.
  Framework framework = Framework::kNnapi;
};

struct MoreExclusions {
  static constexpr std::string_view kKind = "more_exclusions";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
};

// Says where automatic selection puts the operations when no driver fails.
struct AutomaticPlacement {
  static constexpr std::string_view kKind = "automatic_placement";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  // True if the stream's compilation fell back to the CPU. False if the stream named devices that cannot run
  // the model.
  bool fell_back = false;
  std::vector<OperationCount> devices;
  std::optional<Duration> compute;
};

struct CpuIsFaster {
  static constexpr std::string_view kKind = "cpu_is_faster";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  // The estimated time of one execution on the CPU alone.
  Duration cpu{};
  double overhead_share = 0;  // Dispatch and transfer take this share of the steps' working time.
  std::uint64_t steps = 0;
  bool mostly_transfer = false;
};

struct SlowStart {
  static constexpr std::string_view kKind = "slow_start";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  Duration compile{};
  std::uint64_t executions = 0;  // After this many, the stream has broken even with the CPU alone.
};

// Names the CPU that the finding before it compares with.
struct ComparedCpu {
  static constexpr std::string_view kKind = "compared_cpu";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  std::string cpu;
};

// A later stage of a pipeline was ready `lag` after the stage that feeds it, so it starts with inputs
// waiting.
struct Backlog {
  static constexpr std::string_view kKind = "backlog";
  static constexpr FindingTopic kTopic = FindingTopic::kPlacement;
  std::string earlier_stream;
  Duration lag{};
};

// These are about a stream's latency.

struct UnknownCost {
  static constexpr std::string_view kKind = "unknown_cost";
  static constexpr FindingTopic kTopic = FindingTopic::kLatency;
  std::string operator_name;
};

struct IdleWakeUp {
  static constexpr std::string_view kKind = "idle_wake_up";
  static constexpr FindingTopic kTopic = FindingTopic::kLatency;
  Duration without{};  // An execution would take this long without waking up, reloading or waiting.
};

struct WeightReload {
  static constexpr std::string_view kKind = "weight_reload";
  static constexpr FindingTopic kTopic = FindingTopic::kLatency;
  Duration without{};  // An execution would take this long without waking up, reloading or waiting.
};

struct Throttling {
  static constexpr std::string_view kKind = "throttling";
  static constexpr FindingTopic kTopic = FindingTopic::kLatency;
  // These are the mean latencies of the first and the last period that had a result.
  Duration cold{};
  Duration sustained{};
  std::optional<std::string> overtaken_by;  // This stream of the same model starts slower and ends faster.
  std::optional<Duration> other_sustained;
};

}  // namespace finding

using Finding =
    std::variant<finding::WrongValues, finding::Failures, finding::Fallbacks, finding::CompilationLost,
                 finding::NoRecovery, finding::Recovered, finding::Incident, finding::HiddenErrors,
                 finding::DriverLeak, finding::Hang, finding::AllOnCpu, finding::UnsupportedInQuery,
                 finding::NeverFreed, finding::ExcludedOperations, finding::MoreExclusions,
                 finding::AutomaticPlacement, finding::CpuIsFaster, finding::SlowStart, finding::ComparedCpu,
                 finding::Backlog, finding::IdleWakeUp, finding::WeightReload, finding::Throttling,
                 finding::UnknownCost>;

std::string_view kind_of(const Finding& finding);
FindingTopic topic_of(const Finding& finding);
// Returns a finding of the kind with this name, with default fields. Throws std::invalid_argument if there is
// none.
Finding finding_of_kind(std::string_view kind);

// Adds to the run, its devices and its streams the findings that follow from the rest of the report.
void add_findings(Report& report);

}  // namespace nnemu
