#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Parses the text that benchmark_model and the delegates print, without knowing the model. Lines may have the
// prefixes of logcat or Android Studio, and lines from other programs are skipped.
namespace nnemu::calibrate {

// One row of the "Run Order" table of benchmark_model's per-operator profile.
struct OperatorRow {
  std::string type;                  // An operator, a delegate, or one of a delegate's own kernels.
  std::string name;                  // The names of its outputs in brackets, or "Delegate/" and the type.
  std::optional<std::size_t> index;  // The number after the name, which old versions leave out.
  double time = 0;                   // The nanoseconds of all its calls in one execution.
  std::size_t calls = 1;
};

// What one line says about a delegate. Each kind of line gives only some of the numbers.
struct DelegateReport {
  std::string delegate;
  std::optional<std::size_t> nodes;
  std::optional<std::size_t> total_nodes;
  std::optional<std::size_t> partitions;  // Counts only the delegate's own.
  bool is_whole = false;                  // True if the delegate took the whole graph.
  bool is_partial = false;                // True if the line says that it did not, without a count.
  bool is_prefix = false;                 // True if it took the first `nodes` nodes.
};

struct TextRun {
  int line = 0;       // The line on which the run starts.
  std::string graph;  // The model's path on the phone.
  std::optional<double> file_bytes;
  std::optional<double> latency;
  std::optional<double> start_up;
  std::optional<double> spread;
  std::vector<OperatorRow> operators;  // In execution order. It is empty if the table is cut off.
  bool is_profile_cut_off = false;
  std::vector<DelegateReport> delegates;
  std::vector<std::string> refused_operators;
  bool delegate_failed = false;  // True if TFLite undid a delegation, and ran the model on the CPU.
};

// Returns the runs that have a timing or a delegate's line. Lines about other subgraphs than `subgraph` are
// skipped.
std::vector<TextRun> parse_text_log(std::string_view text, std::size_t subgraph);

}  // namespace nnemu::calibrate
