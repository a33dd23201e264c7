#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/models/loaded_model.h"
#include "emulator/scenario/quantities.h"
#include "runtime/device/request.h"

// One entry of a scenario's workload. Fields are named after their keys.
namespace nnemu {

enum class Mode { kSync, kAsync, kBurst, kFenced };
Names<Mode> names_of(Mode);

// Where a stream keeps its inputs and outputs.
enum class MemoryPlace { kHost, kDevice };
Names<MemoryPlace> names_of(MemoryPlace);

enum class Metric {
  kExecutions,
  kOk,
  kWrong,
  kFailed,
  kStuck,
  kFallbacks,
  kLate,
  kRetries,
  kSteps,          // In its last plan.
  kCpuOperations,  // That its last plan puts on the CPU.
  kMean,
  kMin,
  kP50,
  kP90,
  kP95,
  kP99,
  kMax,
  kFirstResult,  // From the stream's start, so with its compilation.
};
Names<Metric> names_of(Metric);
constexpr bool is_duration(Metric metric) { return metric >= Metric::kMean; }

struct Expectation {
  Metric metric = Metric::kFailed;
  Bound bound;
  SourceLocation where;
  // The limit as a percentage, if it was written as one. `bound` holds that share of the stream's `count`.
  std::optional<double> percent;
};

// An output is right if each element is within the largest of these of the reference. Integer and boolean
// outputs are compared exactly, and `relative` is the share of their elements that may differ.
struct Tolerance {
  double relative = 0.02;  // Of the largest reference magnitude in that output.
  double absolute = 0;
  double steps = 1;  // Of a quantised output.
};

// What the application does when an execution or a compilation fails.
struct OnError {
  std::uint32_t retry = 0;  // Further attempts for each execution.
  Duration backoff{};       // The pause before each.
  bool recompile = false;
  // Compiles again for these devices and stays there. An empty list is automatic selection.
  std::optional<std::vector<std::string>> devices;
};

// Where a stream's samples come from, if its `inputs` names folders.
struct InputSamples {
  std::vector<std::string> folders;
  std::vector<std::string> names;  // One for each sample.
};

struct StreamSpec {
  std::string name;
  std::string model_name;
  std::shared_ptr<const LoadedModel> model;  // Already relaxed, if the scenario says `relaxed: true`.
  std::uint64_t count = 1;                   // Unless given, the leader's, or one for each sample.
  std::optional<Distribution> every;
  Duration start{};
  Mode mode = Mode::kSync;
  std::uint32_t max_in_flight = 1024;  // For async and fenced. Later arrivals wait in the application.
  std::optional<std::size_t> after;    // The position of the stream that it follows. There are no cycles.
  std::vector<std::string> devices;    // Empty: automatic. The CPU is kCpuDeviceName.
  Preference preference = Preference::kFastSingleAnswer;
  Priority priority = Priority::kMedium;
  std::optional<Duration> deadline;
  std::optional<Duration> timeout;  // Needs exactly one explicit device.
  std::optional<Duration> loop_timeout;
  std::optional<std::string> cache;            // A token. `cache: true` uses the model's name.
  std::optional<std::uint64_t> restart_every;  // The application restarts after this many executions.
  MemoryPlace memory = MemoryPlace::kHost;
  // One for each of the model's input ports, with exact shapes, for one sample after another. Null means
  // random values.
  std::shared_ptr<const std::vector<cpu::Tensor>> inputs;
  std::shared_ptr<const InputSamples> input_samples;  // Null unless the samples come from folders.
  Tolerance tolerance;
  OnError on_error;
  std::vector<Expectation> expect;  // As written, without the default ones.
  SourceLocation where;
};

}  // namespace nnemu
