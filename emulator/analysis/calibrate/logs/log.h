#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/models/graph/graph.h"

// This folder reads what runtimes report about a model's run: the output of TFLite's benchmark_model, ONNX
// Runtime's profile, and the lines that delegates write to logcat. It then finds the model's nodes behind the
// names in them. All times are in nanoseconds.
namespace nnemu::calibrate {

// The time of one kernel that a runtime's profiler reported.
struct KernelTime {
  // The nodes of the main subgraph that it computes: several if the runtime fused them, and none if the
  // runtime added the kernel itself, for example to change a layout. No node is in two kernels.
  std::vector<source::NodeIndex> nodes;
  std::string operator_name;  // As the log spells it, such as "FusedConv".
  double time = 0;            // The time that it takes in one warm execution.
  bool delegated = false;     // False if it ran on the framework's CPU kernels, which include XNNPACK.
};

// Says how an accelerator's delegate shared a model with the framework's CPU kernels.
struct Delegation {
  std::string delegate;  // As the log names it.
  std::size_t delegated_nodes = 0;
  std::size_t partitions = 1;  // The number of partitions that the delegate ran.
  // The nodes of the main subgraph that stayed on the CPU. It is empty if the delegate ran all of them.
  std::vector<source::NodeIndex> cpu_nodes;
  // False if the log does not show exactly which nodes stayed on the CPU. `cpu_nodes` is then an estimate.
  bool is_exact = true;
  // The operators of which the delegate refused at least one node, in the file's spelling.
  std::vector<std::string> unsupported;
};

struct LoggedRun {
  std::optional<double> latency;  // The time of one warm execution.
  // These are empty without per-operator profiling. A node that is in none of them cost nothing, because the
  // runtime folded or removed it. `latency` minus their sum is the overhead of the call and between kernels.
  std::vector<KernelTime> kernels;
  std::optional<double> start_up;  // The time to load and compile the model, and to warm it up.
  std::optional<double> spread;    // The standard deviation of the logarithm of the warm executions' times.
  std::optional<Delegation> delegation;  // It is absent if the log names no accelerator's delegate.
  // True if the log is complete enough to show that no accelerator was used.
  bool is_from_cpu = false;
  std::vector<std::string> notes;  // Sentences that say which parts of the log could not be used.
};

// The model that a log is expected to describe.
struct LoggedModel {
  const source::Graph& graph;
  // False if what ran was another form of the model, such as a quantised copy, or the file that a built-in
  // model imitates. The log's file size and node numbers then need not match.
  bool is_the_file = true;
};

// The readers of this folder throw it when a log does not match the model. read_log() adds the file and line.
class OtherModel : public std::runtime_error {
 public:
  explicit OtherModel(const std::string& evidence,
                      std::string remedy = "Name the model that was measured, or this model's own log.")
      : std::runtime_error(evidence), remedy_(std::move(remedy)) {}

  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

// Reads a log of any of the formats. `where` is the line that named it. Throws InputError, also if the log
// describes another model.
LoggedRun read_log(const std::filesystem::path& file, const LoggedModel& model, const SourceLocation& where);

}  // namespace nnemu::calibrate
