#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/models/graph/tensor.h"
#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/events.h"
#include "runtime/execution/execution.h"

// emulator/host/recording/ implements `nnemu exec --record`. Inside the program, a Capture writes models and
// inputs to a folder, and names them in ExecutionCaptured events. After the program has ended, a Recording
// reads those events and makes a scenario of them.
namespace nnemu {

// Describes what an execution runs. The two functions are called only if their result is needed, and may
// throw std::runtime_error to say why it cannot be recorded.
struct CapturedModel {
  std::string_view extension;                 // The model file's, such as ".onnx".
  std::function<std::string()> encode_model;  // Returns the contents of the model file.
  // Returns the contents of a .npy file for each input, or none if they cannot all be read. It may be null.
  std::function<std::vector<std::string>()> encode_inputs;
  FlowMapping model_keys;
  FlowMapping stream_keys;
  std::string problem;  // If it is not empty, it says why the execution cannot be recorded.
};

// `has_inputs_ready` is false if the execution waits for a fence, before which its inputs may not be written.
CapturedModel describe_for_capture(const Execution& execution, Mode mode, bool has_inputs_ready);

// An input of a framework's graph, with the bytes that the framework holds for it.
struct CapturedInput {
  source::Tensor tensor;
  std::span<const std::byte> bytes;
};
// Returns a .npy file for each input, or none if the bytes of one are missing or cannot be saved in that
// format.
std::vector<std::string> encode_graph_inputs(std::span<const CapturedInput> inputs);

// Adds the keys of a stream that do not have their default values.
void add_compilation_keys(FlowMapping& stream_keys, Priority priority,
                          const std::optional<CacheSettings>& cache);
// Returns "[1, 224, 224, 3]".
std::string shape_as_yaml(const Dimensions& shape);

// A file is named in an event only once it is complete, so a program that is killed leaves nothing
// half-written in a recording. A failure does not disturb the program, and is sent as the event's `problem`.
class Capture {
 public:
  // Each stream keeps the inputs of its first executions, until it reaches one of these limits.
  static constexpr std::size_t kMaxSamples = 64;
  static constexpr std::size_t kMaxSampleBytes = std::size_t{64} << 20;

  Capture(std::filesystem::path folder, const EventStream& events)
      : folder_(std::move(folder)), events_(events) {}

  void add(const Origin& origin, const CapturedModel& model);

 private:
  struct SampleTotals {
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  std::string save_model(const CapturedModel& model);
  std::string save_sample(const CapturedModel& model, SampleTotals& totals);
  std::string unused_name();

  std::filesystem::path folder_;
  const EventStream& events_;
  std::map<ClientIndex, std::string> model_files_;
  // The key is a client with the keys of its model and stream, which together identify a recorded stream.
  std::map<std::pair<ClientIndex, std::string>, SampleTotals> samples_;
  std::size_t names_used_ = 0;
  bool has_failed_ = false;
};

}  // namespace nnemu
