#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/quantities.h"
#include "runtime/device/request.h"

// These types hold one stream of a scenario's workload. Each field is named after its YAML key.
namespace nnemu {

// These are only declared, because this header is public and their headers are not.
struct LoadedModel;
namespace cpu {
struct Tensor;
}

enum class Mode { kSync, kAsync, kBurst, kFenced };
Names<Mode> names_of(Mode);

// What a stream's application calls. With kNnapi, the whole model goes to NNAPI.
enum class Framework { kNnapi, kTflite, kOnnxRuntime };
Names<Framework> names_of(Framework);

inline constexpr std::string_view kNnapiDelegateName = "nnapi";

// One of the delegates that an application gives to its framework.
struct DelegateSpec {
  std::string device;  // A direct device's name, or kNnapiDelegateName.
  // 0 means no limit. If it is absent, the delegate's own default applies.
  std::optional<std::size_t> max_partitions;
  std::size_t min_nodes = 0;
  std::string accelerator;  // The NNAPI delegate's only target. If it is empty, every driver is a target.
  bool cpu_disabled =
      false;  // If true, ONNX Runtime's NNAPI provider does not let NNAPI use nnapi-reference.

  bool is_nnapi() const { return device == kNnapiDelegateName; }
};

// Where a stream keeps its inputs and outputs.
enum class MemoryPlace { kHost, kDevice };
Names<MemoryPlace> names_of(MemoryPlace);

// Says what happens to requests that arrive while the stream is busy. With kOldest one may wait, and a newer
// one replaces it. With kNever they all wait.
enum class Drop { kNever, kOldest };
Names<Drop> names_of(Drop);

enum class Metric {
  kExecutions,
  kOk,
  kWrong,
  kFailed,
  kStuck,
  kDropped,
  kFallbacks,
  kLate,
  kRetries,
  kSteps,          // The number of steps in the stream's last plan.
  kCpuOperations,  // The number of operations that the stream's last plan runs on the CPU.
  kFps,
  kMinFps,  // The number of results in the worst whole second.
  kTokensPerSecond,
  kDeviceLoad,      // The load of the busiest device that the stream uses, in percent.
  kEnergyPerFrame,  // In joules.
  kBatteryPerHour,  // The percentage of the battery that the whole phone uses in an hour.
  // This metric and all those after it are durations, which is_duration() relies on.
  kMean,
  kMin,
  kP50,
  kP90,
  kP95,
  kP99,
  kMax,
  kFirstResult,  // The time from the stream's start to its first result, including compilation.
  kFirstToken,   // The mean time from a frame's arrival to its first token.
  kFirstTokenP99,
  kTimeToThrottle,  // The time from the stream's start until heat first slowed one of its steps.
};
Names<Metric> names_of(Metric);
constexpr bool is_count(Metric metric) { return metric < Metric::kFps; }
constexpr bool is_duration(Metric metric) { return metric >= Metric::kMean; }

struct Expectation {
  Metric metric = Metric::kFailed;
  Bound bound;
  SourceLocation where;
  // Holds the limit if it was written as a percentage. It applies to the executions that the run had.
  std::optional<double> percent;
};

// An output is correct if each element differs from the reference by no more than the largest of these three
// limits. Integer and boolean outputs are compared exactly, and `relative` is then the fraction of their
// elements that may differ.
struct Tolerance {
  double relative = 0.02;  // A fraction of the largest magnitude in the reference output.
  double absolute = 0;
  double steps = 1;  // Counts quantisation steps, and applies to quantised outputs.
};

// What the application does when an execution or a compilation fails.
struct OnError {
  std::uint32_t retry = 0;  // The number of extra attempts for each execution.
  Duration backoff{};       // The pause before each retry.
  bool recompile = false;
  // If set, the application recompiles for these devices and keeps using them. An empty list means automatic
  // selection.
  std::optional<std::vector<std::string>> devices;
  // The same for a framework. An empty list means its CPU kernels alone.
  std::optional<std::vector<DelegateSpec>> delegates;
};

// Where a stream's samples come from, if its `inputs` names folders.
struct InputSamples {
  std::vector<std::string> folders;
  std::vector<std::string> names;  // Has one name for each sample.
};

// How many times a stage runs on a frame.
struct Repeat {
  // The count is drawn uniformly from this range, unless there are samples.
  std::uint32_t min = 1;
  std::uint32_t max = 1;
  std::vector<std::uint32_t> samples;
  // If it is not empty, this names the stage that has the same count on every frame.
  std::string same_as;
};

// The settings that only a stage of a pipeline has.
struct StageSpec {
  // A stage that generates tokens is loaded as two stages, "NAME.prefill" and "NAME.decode".
  enum class Role { kPlain, kPrefill, kDecode };

  // The positions in the pipeline of the stages that this one waits for. These links form no cycles.
  std::vector<std::size_t> after;
  // If set, the stage holds a slot of the CPU for this long, and has no model.
  std::optional<Distribution> cpu;
  Repeat repeat;
  std::uint64_t every_nth = 1;  // Dropped frames are not counted.
  double probability = 1;
  Role role = Role::kPlain;
  // The path from the stream to the mapping that holds the stage's keys, as --set writes it. Examples are
  // "stages.detect" and "stages.chat.prefill".
  std::string key;
};

// The `count` of a stream whose number of executions is known only when it has run.
inline constexpr std::uint64_t kUnknownCount = std::numeric_limits<std::uint64_t>::max();

// A stream either runs one model, or is a pipeline of `stages`. Each stage is a StreamSpec too, so the same
// fields place a stream's model and a stage's.
struct StreamSpec {
  std::string name;
  std::string model_name;
  // The model is already marked as relaxed if the stream has `relaxed: true`. It is null for a pipeline and
  // for a CPU stage.
  std::shared_ptr<const LoadedModel> model;
  // Defaults to the count of the stream that this one follows, or else to the number of input samples. It is
  // kUnknownCount for a stage, and if `duration` does not determine it.
  std::uint64_t count = 1;
  // The time between requests. If absent, executions run back to back.
  std::optional<Distribution> every;
  // If `every` was written as a rate, this holds the exact number of requests per second.
  std::optional<double> rate;
  // Requests arrive for this long. The stream ends at this limit or at `count`, whichever comes first.
  std::optional<Duration> duration;
  // The time of each request, counted from the end of compilation. It may be null.
  std::shared_ptr<const std::vector<Duration>> arrivals;
  Drop drop = Drop::kNever;
  // The time at which the stream compiles its model. The first request arrives when compilation ends.
  Duration start{};
  Mode mode = Mode::kSync;
  // Limits async and fenced executions, and the frames of a pipeline. Further requests wait in the
  // application.
  std::uint32_t max_in_flight = 1024;
  // The position in the workload of the stream that this one follows. These links form no cycles.
  std::optional<std::size_t> after;
  // If empty, the runtime selects devices automatically. The CPU is named kCpuDeviceName.
  std::vector<std::string> devices;
  Preference preference = Preference::kFastSingleAnswer;
  Priority priority = Priority::kMedium;
  // An execution that takes longer counts as late. Unlike `timeout`, this does not stop the execution.
  std::optional<Duration> deadline;
  std::optional<Duration> timeout;  // Requires exactly one explicit device.
  std::optional<Duration> loop_timeout;
  // The compilation cache token. `cache: true` uses the model's name.
  std::optional<std::string> cache;
  std::optional<std::uint64_t> restart_every;  // The application restarts after this many executions.
  MemoryPlace memory = MemoryPlace::kHost;
  // Holds the inputs of the first sample in the model's order, then those of the second, and so on. All
  // shapes are fully known. It is null if the stream uses random values.
  std::shared_ptr<const std::vector<cpu::Tensor>> inputs;
  std::shared_ptr<const InputSamples> input_samples;  // It is null unless the samples come from folders.
  Tolerance tolerance;
  OnError on_error;
  // Holds only the expectations that the scenario states, not the default ones.
  std::vector<Expectation> expect;
  SourceLocation where;
  // Unless this is NNAPI, `model` has a graph, and its inputs and outputs have the types of the graph's own.
  Framework framework = Framework::kNnapi;
  std::vector<DelegateSpec> delegates;  // The defaults are filled in, so an empty list means the CPU alone.
  std::vector<StreamSpec> stages;
  std::optional<StageSpec> stage;  // It is set if this is a stage of a pipeline.

  bool is_pipeline() const { return !stages.empty(); }
};

}  // namespace nnemu
