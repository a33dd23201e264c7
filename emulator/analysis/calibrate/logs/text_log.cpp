#include "emulator/analysis/calibrate/logs/text_log.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "emulator/analysis/calibrate/logs/log_line.h"
#include "runtime/core/names.h"

namespace nnemu::calibrate {
namespace {

constexpr double kMicrosecond = 1e3;
constexpr double kMillisecond = 1e6;
// The 5th and 95th percentiles of a normal distribution are this many standard deviations apart.
constexpr double kDeviationsFromP5ToP95 = 3.29;
// The cumulative percentage that the last row of a complete table reaches, allowing for rounding.
constexpr double kWholeTablePercent = 99.9;

// A line such as "count=50 first=1040 curr=1018 min=1012 max=1190 avg=1039.66 std=22", in microseconds.
struct RunStatistics {
  double first = 0;
  double mean = 0;
  double typical = 0;  // The median if the line has one, and otherwise the mean.
  std::optional<double> spread;
};

// If all runs took the same time, the line has only `count` and `curr`.
std::optional<RunStatistics> read_statistics(const LogLine& line) {
  const std::optional<double> mean = line.number_after(line.has(" avg=") ? " avg=" : " curr=");
  if (!mean || *mean == 0 || (line.has(" first=") && !line.has(" std="))) return std::nullopt;
  RunStatistics statistics{.first = line.number_after(" first=").value_or(*mean),
                           .mean = *mean,
                           .typical = line.number_after(" median=").value_or(*mean)};
  const double p5 = line.number_after(" p5=").value_or(0);
  const double p95 = line.number_after(" p95=").value_or(0);
  if (p5 > 0 && p95 >= p5) {
    statistics.spread = std::log(p95 / p5) / kDeviationsFromP5ToP95;
  } else if (const std::optional<double> deviation = line.number_after(" std=")) {
    statistics.spread = std::sqrt(std::log1p(std::pow(*deviation / *mean, 2)));
  }
  return statistics;
}

// The versions and the CSV form differ in their separators and in the columns around these, and a type may
// hold spaces and commas itself. The two percentages are the fixed point from which the rest is found:
//
//   type  [start]  first  avg_ms  percent%  cumulative%  mem_kb  [times_called]  name
struct TableLayout {
  std::size_t times_before_percent = 2;
  bool has_calls = true;

  // Returns the row and its cumulative percentage.
  std::optional<std::pair<OperatorRow, double>> read(std::string_view text) const {
    const std::vector<std::string_view> words = words_of(text, " \t,");
    const auto found = std::ranges::adjacent_find(
        words, [](std::string_view a, std::string_view b) { return a.ends_with('%') && b.ends_with('%'); });
    const auto percent = static_cast<std::size_t>(found - words.begin());
    const std::size_t name = percent + (has_calls ? 4 : 3);
    if (percent <= times_before_percent || name >= words.size()) return std::nullopt;
    const std::optional<double> milliseconds = leading_number(words[percent - 1]);
    if (!milliseconds) return std::nullopt;

    const std::string_view type_end = words[percent - times_before_percent - 1];
    OperatorRow row{.type = std::string(text.data(), type_end.data() + type_end.size()),
                    .name = std::string(words[name].data(), text.data() + text.size())};
    if (has_calls) row.calls = std::max<std::size_t>(1, leading_count(words[name - 1]).value_or(1));
    row.time = *milliseconds * kMillisecond * static_cast<double>(row.calls);
    const std::size_t colon = row.name.rfind(':');
    if (colon != std::string::npos &&
        row.name.find_first_not_of("0123456789", colon + 1) == std::string::npos) {
      row.index = leading_count(std::string_view(row.name).substr(colon + 1));
      row.name.resize(colon);
    }
    return std::pair(std::move(row), leading_number(words[percent + 1]).value_or(0));
  }
};

std::optional<DelegateReport> read_delegate_report(const LogLine& line) {
  if (line.has(" node(s) with delegate (")) {
    // The partitions that this line counts include those on the CPU, so they are not used.
    return DelegateReport{.delegate = std::string(line.between(" with delegate (", ")")),
                          .nodes = line.count_after("Replacing "),
                          .total_nodes = line.count_after(" out of ")};
  }
  if (line.has(" nodes delegated out of ")) {
    return DelegateReport{
        .delegate = std::string(line.word_before(line.has(" delegate:") ? " delegate:" : ":")),
        .nodes = line.count_before(" nodes delegated"),
        .total_nodes = line.count_after(" out of "),
        .partitions = line.count_after(" with ")};
  }
  if (line.has(" will run on the GPU")) {
    const std::size_t nodes =
        line.count_before(line.has(" ops will") ? " ops will" : " operations will").value_or(0);
    const std::optional<std::size_t> rest = line.count_after(line.has("remaining ") ? "remaining " : "all ");
    return DelegateReport{.delegate = "GPU",
                          .nodes = nodes,
                          .total_nodes = rest ? std::optional(nodes + *rest) : std::nullopt,
                          .is_prefix = line.has("First ") || line.has(" first ")};
  }
  if (line.has(" GPU delegate kernels"))
    return DelegateReport{.delegate = "GPU", .partitions = line.count_after("Created ")};
  if (line.has(" delegate is explicitly applied"))
    return DelegateReport{.delegate = std::string(line.between("Though ", " delegate")), .nodes = 0};
  if (line.has("pplied ") && line.has(" delegate") &&
      (line.has("model graph") || line.text().starts_with("Applied"))) {
    return DelegateReport{.delegate = std::string(line.between("pplied ", " delegate")),
                          .partitions = line.count_after(" w/ "),
                          .is_whole = line.has("completely executed"),
                          .is_partial = line.has("partially executed")};
  }
  if (line.has("of partitions supported by ")) {  // This line is from one of ONNX Runtime's providers.
    const std::string_view provider = line.between("of partitions supported by ", ":");
    return DelegateReport{
        .delegate = std::string(provider),
        .nodes = line.count_after("of nodes supported by " + std::string(provider) + ":"),
        .total_nodes = line.count_after("of nodes in the graph:"),
        .partitions = line.count_after("of partitions supported by " + std::string(provider) + ":")};
  }
  if (line.has("Created TensorFlow Lite delegate for "))
    return DelegateReport{.delegate = std::string(line.between(" delegate for ", "."))};
  // Old versions of benchmark_model show the delegate only among their options.
  if (line.text().starts_with("Use ") && line.text().ends_with(": [1]")) {
    const std::string_view option = line.word_before(":");
    if (equal_ignoring_case(option, "nnapi") || equal_ignoring_case(option, "gpu"))
      return DelegateReport{.delegate = std::string(option)};
  }
  return std::nullopt;
}

class RunParser {
 public:
  explicit RunParser(std::size_t subgraph) : subgraph_(subgraph) {}

  bool starts_another_run(const LogLine& line) const {
    if (line.text().starts_with("Graph: [")) return !run_.graph.empty() || has_timing();
    return has_timing() && (line.text().starts_with("Loaded model ") || line.has("STARTING!") ||
                            (mean_ && line.has("nference timings in us:")));
  }

  void read(const LogLine& line, int number) {
    if (!read_profile(line) && !read_summary(line) && !read_delegates(line)) return;
    if (run_.line == 0) run_.line = number;
  }

  // Adds the run to `runs`, if its lines told anything of use.
  void finish(std::vector<TextRun>& runs) && {
    set_times();
    run_.is_profile_cut_off = !run_.operators.empty() && cumulative_percent_ < kWholeTablePercent;
    if (run_.is_profile_cut_off) run_.operators.clear();
    if (run_.latency || !run_.delegates.empty() || !run_.refused_operators.empty())
      runs.push_back(std::move(run_));
  }

 private:
  // The part of the per-operator profile that is being read. Only the first table of the regular runs is
  // used: the others sort or group the same rows, or describe subgraphs whose time it already includes.
  enum class Section : std::uint8_t { kNone, kInitialization, kRunOrder, kAfterRunOrder };

  bool has_timing() const { return mean_ || batches_.size() > 1; }

  bool read_profile(const LogLine& line) {
    if (line.has("Profiling Info for Benchmark Initialization")) {
      section_ = Section::kInitialization;
    } else if (line.has("Profiling Info for Regular Benchmark Runs")) {
      section_ = Section::kNone;
    } else if (line.has("== Run Order ==")) {
      if (section_ == Section::kNone && run_.operators.empty()) section_ = Section::kRunOrder;
    } else if (line.text().starts_with("Timings (microseconds):")) {
      std::optional<RunStatistics>& total = section_ == Section::kInitialization ? profiled_init_ : profiled_;
      if (!total) total = read_statistics(line);
    } else {
      return section_ == Section::kRunOrder && read_run_order(line);
    }
    return true;
  }

  bool read_run_order(const LogLine& line) {
    if (line.text().starts_with("==") || line.has("Number of nodes executed")) {
      section_ = Section::kAfterRunOrder;
    } else if (line.has("node type")) {
      layout_ = {.times_before_percent = line.has("start") ? 3U : 2U, .has_calls = line.has("times called")};
    } else if (auto row = layout_.read(line.text())) {
      run_.operators.push_back(std::move(row->first));
      cumulative_percent_ = row->second;
    } else {
      return false;
    }
    return true;
  }

  bool read_summary(const LogLine& line) {
    if (line.text().starts_with("Graph: [")) {
      run_.graph = line.between("[", "]");
    } else if (line.text().starts_with("Loaded model ")) {
      run_.graph = line.after("Loaded model ");
    } else if (const std::optional<double> megabytes = line.number_after("input model file size (MB):")) {
      run_.file_bytes = *megabytes * 1e6;
    } else if (const std::optional<double> milliseconds = line.number_after("Initialized session in ")) {
      init_ = *milliseconds * kMillisecond / kMicrosecond;
    } else if (line.text().starts_with("count=")) {
      if (const std::optional<RunStatistics> batch = read_statistics(line)) batches_.push_back(*batch);
    } else if (line.has("nference timings in us:")) {
      for (const std::string_view label : {"Inference (avg):", "Inference:", "no stats:"}) {
        if (line.has(label)) mean_ = line.number_after(label);
      }
      if (line.has("Init:")) init_ = line.number_after("Init:");
      first_ = line.number_after("First inference:");
    } else {
      return false;
    }
    return true;
  }

  bool read_delegates(const LogLine& line) {
    if (line.has("operations are not supported by GPU delegate")) {
      in_refusals_ = true;
    } else if (line.has("refused by NNAPI delegate")) {
      run_.refused_operators.emplace_back(line.between("Operator ", " "));
    } else if (line.has("Node supported: [0]")) {
      run_.refused_operators.emplace_back(line.between("Operator type: [", "]"));
    } else if (line.has("Restored original execution plan") || line.has("GPU acceleration is unsupported")) {
      run_.delegate_failed = true;
    } else if (std::optional<DelegateReport> report = read_delegate_report(line)) {
      in_refusals_ = false;
      if (line.count_after(" for subgraph ").value_or(subgraph_) == subgraph_)
        run_.delegates.push_back(std::move(*report));
    } else if (in_refusals_ && line.has(":")) {
      // The line is "ADD: reason", or "CUSTOM MyOperator: reason".
      run_.refused_operators.emplace_back(line.word_before(":"));
    } else {
      return false;
    }
    return true;
  }

  // benchmark_model prints one batch of statistics for the warm-up, and then one for the regular runs.
  void set_times() {
    std::optional<RunStatistics> regular = mean_ ? RunStatistics{.typical = *mean_} : profiled_;
    if (!batches_.empty() &&
        (mean_ ? std::abs(batches_.back().mean - *mean_) <= 1e-3 * *mean_ : batches_.size() > 1))
      regular = batches_.back();
    if (!regular || regular->typical <= 0) return;
    run_.latency = regular->typical * kMicrosecond;
    run_.spread = regular->spread;

    if (!init_ && profiled_init_) init_ = profiled_init_->mean;
    if (!first_ && batches_.size() > 1) first_ = batches_.front().first;
    if (init_) run_.start_up = (*init_ + std::max(0.0, first_.value_or(0) - regular->typical)) * kMicrosecond;
  }

  std::size_t subgraph_;
  TextRun run_;
  Section section_ = Section::kNone;
  TableLayout layout_;
  double cumulative_percent_ = 0;
  bool in_refusals_ = false;
  std::vector<RunStatistics> batches_;
  std::optional<RunStatistics> profiled_;
  std::optional<RunStatistics> profiled_init_;
  // These are in microseconds.
  std::optional<double> init_;
  std::optional<double> first_;
  std::optional<double> mean_;
};

// Removes a line from the text and returns it. Older versions of adb end lines with two carriage returns.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with("\r\r\n")) text.remove_prefix(1);
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// Removes a terminal's colour codes, and the no-break spaces of text that was copied from a web page.
std::string plain_text(std::string_view line) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  std::string plain;
  while (!line.empty()) {
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.find('m'), line.size() - 1) + 1);
    } else {
      const bool is_space = line.starts_with(kNoBreakSpace);
      plain += is_space ? ' ' : line.front();
      line.remove_prefix(is_space ? kNoBreakSpace.size() : 1);
    }
  }
  return plain;
}

}  // namespace

std::vector<TextRun> parse_text_log(std::string_view text, std::size_t subgraph) {
  std::vector<TextRun> runs;
  RunParser parser(subgraph);
  for (int number = 1; !text.empty(); ++number) {
    const std::string plain = plain_text(take_line(text));
    const LogLine line(plain);
    if (parser.starts_another_run(line)) std::exchange(parser, RunParser(subgraph)).finish(runs);
    parser.read(line, number);
  }
  std::move(parser).finish(runs);
  return runs;
}

}  // namespace nnemu::calibrate
