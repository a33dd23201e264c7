#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "emulator/models/model_sources.h"

namespace nnemu::calibrate {

// Selects the rows whose cell in `column` is one of `values`.
struct RowFilter {
  std::string column;
  std::vector<std::string> values;
  std::string option;  // The command-line option that gave the filter, for messages.
};
// Parses text such as "width=0.5,0.75". Throws InputError.
RowFilter parse_filter(const std::string& option, std::string_view text);

struct Selection {
  std::vector<RowFilter> only;      // A row is read only if it matches all of these.
  std::vector<RowFilter> hold_out;  // A row that matches any of these is predicted but not fitted.
};

// The time of one kernel that a runtime's profiler reported.
struct KernelTime {
  // The nodes of the main subgraph that it computes: several if the runtime fused them, and none if the
  // runtime added the kernel itself, for example to change a layout. No node is in two kernels.
  std::vector<source::NodeIndex> nodes;
  std::string operator_name;  // As the log spells it, such as "FusedConv".
  double time = 0;            // The nanoseconds that it takes in one warm execution.
  bool delegated = false;     // False if it ran on the framework's CPU kernels, which include XNNPACK.
};

// Says how a delegate shared a model with the framework's CPU kernels.
struct Delegation {
  std::string delegate;            // As the log names it.
  std::size_t delegated_nodes = 0;
  std::size_t partitions = 1;      // The number of partitions that the delegate ran.
  // The nodes of the main subgraph that stayed on the CPU. It is empty if the delegate ran all of them.
  std::vector<source::NodeIndex> cpu_nodes;
  // False if the log does not show exactly which nodes stayed on the CPU. `cpu_nodes` is then an estimate.
  bool is_exact = true;
  std::vector<std::string> unsupported;  // The operators that the delegate refused, in the file's spelling.
};

// One row of the table, with what its log adds. All times are in nanoseconds.
struct Measurement {
  SourceLocation where;
  std::string label;           // Rows of the same model have the same label.
  std::filesystem::path file;  // The model file. It is empty for a built-in model.
  BuiltinModelSpec builtin;
  // The model as its file has it, before any change of precision. Rows with the same label share it.
  source::SharedGraph graph;
  // "float32", "float16", "int8" or "w8a16". It is empty if the model ran as its file has it.
  std::string precision;
  // The columns of these names, in lower case. Each is empty if the table lacks it.
  std::string phone;
  std::string unit;
  std::string runtime;
  std::string family;

  std::optional<double> latency;  // The time of one warm execution. A row without one is only predicted.
  // If true, the row is left out of the fit, and only tests its predictions.
  bool held_out = false;

  // The remaining fields come from the row's log.
  // These are empty without per-operator profiling. A node that is in none of them cost nothing, because the
  // runtime folded or removed it. `latency` minus their sum is the overhead of the call and between kernels.
  std::vector<KernelTime> kernels;
  std::optional<double> start_up;  // The time to load and compile the model, and to warm it up.
  std::optional<double> spread;    // The standard deviation of the logarithm of the warm executions' times.
  std::optional<Delegation> delegation;  // It is absent if the log names no accelerator's delegate.

  bool is_fitted() const { return latency && !held_out; }
};

// Reads a CSV file with the columns model and latency_ms, and optionally width, size and type. Throws
// InputError.
std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection = {});

}  // namespace nnemu::calibrate
