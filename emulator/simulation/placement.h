#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/stream_spec.h"
#include "emulator/simulation/step_phases.h"
#include "runtime/partition/plan.h"

// Describes where a compilation put a model's work, and why, as plain data. An "operation" here is any unit
// of work with a kind, a name and inputs, so nothing below depends on NNAPI's operation codes. Text may hold
// users' names as they are. docs/explain.md describes each field under its name in JSON.
namespace nnemu {

// Reports give this as the device of an IF or WHILE that the runtime interprets.
inline constexpr std::string_view kInterpreterName = "interpreter";

// Returns what reports call operations like this one: "CONV_2D", "extension" or "foreign".
std::string_view kind_of(const Operation& operation);

// The short description of a step, which every compilation reports.
struct StepReport {
  std::string device;
  std::vector<std::uint32_t> operations;  // The numbers that the client gave the operations, sorted.
  std::vector<std::string> kinds;         // Each kind, such as "CONV_2D", is listed once.
  bool referenced = false;                // The step belongs to a model that an IF or WHILE refers to.
  CacheOutcome cache = CacheOutcome::kOff;
};

// Reports give this as the delegate of the nodes that a framework runs with its own CPU kernels.
inline constexpr std::string_view kCpuDelegateName = "cpu";

// Nodes that a framework runs together. They have the file's numbers, and are in execution order.
struct PartitionReport {
  std::string delegate;  // This is a direct device's name, "nnapi" or "cpu".
  std::vector<std::uint32_t> nodes;
};

// Says why one delegate did not get a node.
struct NodeRejection {
  std::string delegate;
  std::string reason;  // This is one of the words that docs/frameworks.md lists, such as "version".
  std::string detail;
};

// A node that a framework runs with its own CPU kernels.
struct CpuNodeReport {
  std::uint32_t node = 0;
  std::string kind;
  std::string name;
  std::vector<NodeRejection> reasons;  // There is one for each delegate, in the delegates' order.
};

// Says why a framework could not create its interpreter.
struct DelegateFailure {
  std::string delegate;
  std::string cause;  // This is one of the words that docs/reports.md lists, such as "dynamic_tensor".
  std::optional<std::uint32_t> node;
  std::string detail;
  std::string remedy;
};

// The terms of an operation's time. Their sum minus `hidden` is that time.
struct TimeTerms {
  // It is empty if the time is not modelled, as when the scenario lists it.
  std::string operator_class;
  bool fused = false;  // True if it runs in the kernel of an earlier operation.
  Duration per_operation{};
  Duration compute{};
  Duration memory{};
  Duration weights{};
  Duration spill{};
  Duration hidden{};
};

struct PlacedOperation {
  std::uint32_t number = 0;  // The number that the client gave the operation, within its own graph.
  std::string kind;
  std::string name;  // It comes from the model file, and may be empty.
  // These two locate it in the compiled model. Graph 0 is the main one, and those that it refers to follow
  // in the order of referenced_models(). Under a framework, `index` is that of a node of the entry subgraph.
  std::uint32_t graph = 0;
  std::uint32_t index = 0;
  std::string device;
  std::size_t step = 0;                 // A position in PlacementReport::steps.
  Duration time{};                      // The expected time of one run on its device.
  std::vector<std::size_t> reads_from;  // Earlier positions in PlacementReport::operations.
  std::string reason;                   // Why the operation is not on a better device, if there is one.
  TimeTerms terms;
};

struct PlacedStep {
  std::string device;
  std::vector<std::size_t> operations;  // These are positions in PlacementReport::operations.
  bool referenced = false;              // The step belongs to a model that an IF or WHILE refers to.
  CacheOutcome cache = CacheOutcome::kOff;
  // These two are means for each execution. Only `explain` measures them.
  double runs = 0;
  TimeSplit time;
};

// A group of operations that one rule keeps from one device.
struct Exclusion {
  enum class Rule {
    kOperations,
    kExcept,
    kFeatureLevel,
    kExtension,
    kReferenced,
    kNoDeviceForm,
    kDriver,               // The driver did not accept them, although no rule of the scenario forbids them.
    kUnknownSize,          // Only the CPU may run an IF or WHILE with a tensor of unknown size.
    kReportedPerformance,  // The device supports them, but another reports better performance.
    kCost,                 // The device supports them, but the `fastest` partitioner found a better plan.
    kNotListed,            // The compilation names its devices, and not this one.
    kNoAnswer,             // The driver failed to connect, or to say what it supports.
    kCompileFailure,
    kPartitioningOff,
    // Only a framework's delegates have the remaining rules. docs/frameworks.md describes them.
    kVersion,
    kType,
    kCondition,
    kNoTarget,
    kFloat16Weights,
    kSparseWeights,
    kMinNodes,
    kMaxPartitions,
  };
  Rule rule = Rule::kOperations;
  // It is empty if the rule keeps the operations from every device but the CPU.
  std::string device;
  std::size_t pattern = 0;              // For kExcept, this is the position in `supports.except`.
  std::vector<std::size_t> operations;  // These are positions in PlacementReport::operations.
  std::string reason;                   // The reason for the first operation, with the value and the limit.
  Duration time{};                      // The sum of the operations' times.
};
Names<Exclusion::Rule> names_of(Exclusion::Rule);

// The full description of a compilation. If compiling failed there are no steps, and the exclusions hold the
// operations that no device accepted.
struct PlacementReport {
  std::vector<PlacedStep> steps;            // They are in plan order.
  std::vector<PlacedOperation> operations;  // Those of each graph are in an order in which they can run.
  std::vector<Exclusion> exclusions;        // The one with the longest time comes first.
  // What one execution would take on the CPU alone. It is absent if only a run could tell.
  std::optional<Duration> time_on_cpu;
  // Unless this is NNAPI, the operations are the file's nodes, and the exclusions name delegates.
  Framework framework = Framework::kNnapi;
};

// Returns true if every step is on the CPU or interpreted by the runtime, or if there are no steps.
bool is_all_on_the_cpu(const PlacementReport& placement);

}  // namespace nnemu
