#include "emulator/analysis/calibrate/logs/log.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>

#include "emulator/analysis/calibrate/logs/delegation.h"
#include "emulator/analysis/calibrate/logs/onnxruntime_nodes.h"
#include "emulator/analysis/calibrate/logs/onnxruntime_profile.h"
#include "emulator/analysis/calibrate/logs/text_log.h"
#include "emulator/analysis/calibrate/logs/tflite_nodes.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

constexpr std::size_t kMaxLogBytes = std::size_t{1} << 30;

// A text log may start with a bracket too, as in "[INFO]", so the second character decides.
bool is_json(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return false;
  if (text[first] != '[') return text[first] == '{';
  const std::size_t second = text.find_first_not_of(kBlanks, first + 1);
  return second == std::string_view::npos || text[second] == '{' || text[second] == ']';
}

LoggedRun from_onnxruntime(std::string_view text, const std::string& file, const LoggedModel& model) {
  const OnnxRuntimeProfile profile = parse_onnxruntime_profile(text, file);
  if (model.graph.format != source::Format::kOnnx)
    throw OtherModel("it is a profile from ONNX Runtime, and the model is not an .onnx file");
  LoggedRun run{.latency = profile.latency,
                .kernels = find_onnx_nodes(profile.kernels, model),
                .start_up = profile.start_up,
                .spread = profile.spread};
  const auto delegated = std::ranges::find_if(profile.kernels, &ProfiledKernel::is_delegated);
  if (delegated != profile.kernels.end()) {
    run.delegation = delegation_in(run.kernels, model.graph.main(), {.delegate = delegated->provider});
    run.delegation->partitions = profile.partitions;
  }
  run.is_from_cpu = !run.delegation;
  if (profile.runs == 1) run.notes.emplace_back("It has only one run, which includes warming up.");
  return run;
}

// benchmark_model prints the size in millions of bytes, to six digits.
bool has_size_of(const TextRun& run, const source::Graph& graph) {
  const auto bytes = static_cast<double>(graph.file_bytes);
  return run.file_bytes && std::abs(*run.file_bytes - bytes) <= 1e-5 * bytes;
}

// logcat keeps earlier runs, so a log may hold those of other models too.
const TextRun& run_of(const std::vector<TextRun>& runs, const source::Graph& graph, const std::string& file) {
  std::vector<const TextRun*> chosen;
  chosen.reserve(runs.size());
  for (const TextRun& run : runs) chosen.push_back(&run);
  const auto prefer = [&](const auto& matches) {
    if (std::ranges::any_of(chosen, matches)) std::erase_if(chosen, std::not_fn(matches));
  };
  const std::filesystem::path name = std::filesystem::path(graph.file).filename();
  const auto has_size = [&](const TextRun* run) { return has_size_of(*run, graph); };
  const auto has_name = [&](const TextRun* run) {
    return std::filesystem::path(run->graph).filename() == name;
  };
  prefer(has_size);
  prefer(has_name);
  prefer([](const TextRun* run) { return run->latency.has_value(); });
  if (chosen.size() == 1) return *chosen.front();
  if (!has_size(chosen.front()) && !has_name(chosen.front()) && !name.empty())
    throw OtherModel(fmt::format("none of its {} runs is of {}", runs.size(), in_quotes(name.string())));
  throw InputError(
      {file, chosen[1]->line},
      fmt::format("a second run of the model starts here, after the one on line {}", chosen[0]->line),
      "Keep one run in each log. `adb logcat -c` clears the earlier ones.");
}

// Compares the file's size or, if the log lacks that, the number of nodes that the delegates saw.
void check_same_file(const TextRun& run, const source::Graph& graph) {
  if (has_size_of(run, graph)) return;
  if (run.file_bytes) {
    throw OtherModel(fmt::format("it measured {} of {:.0f} bytes, and the model has {}",
                                 run.graph.empty() ? "a file" : in_quotes(run.graph), *run.file_bytes,
                                 graph.file_bytes));
  }
  std::optional<std::size_t> other_count;
  for (const DelegateReport& report : run.delegates) {
    if (report.total_nodes == graph.main().nodes.size()) return;
    if (!other_count) other_count = report.total_nodes;
  }
  if (other_count) {
    throw OtherModel(
        fmt::format("its graph has {} nodes, and the model has {}", *other_count, graph.main().nodes.size()));
  }
}

LoggedRun from_text(std::string_view text, const std::string& file, const LoggedModel& model) {
  const source::Graph& graph = model.graph;
  const std::vector<TextRun> runs = parse_text_log(text, position(graph.entry));
  if (runs.empty()) {
    throw InputError({file}, "this log has no timing, and no line from a delegate",
                     "Give the whole output of benchmark_model, or ONNX Runtime's profile.");
  }
  const TextRun& logged = run_of(runs, graph, file);
  const bool is_onnx = graph.format == source::Format::kOnnx;
  if (is_onnx && logged.latency)
    throw OtherModel("it is from benchmark_model, which cannot run an .onnx file");
  if (!is_onnx && model.is_the_file) check_same_file(logged, graph);

  LoggedRun run{.latency = logged.latency,
                .start_up = logged.start_up,
                .spread = logged.spread,
                .delegation = delegation_from_reports(logged, model, file)};
  run.is_from_cpu = !run.delegation && !logged.graph.empty() && logged.start_up;
  if (logged.is_profile_cut_off)
    run.notes.emplace_back("Its table of operators is cut off, so only the total time is used.");
  if (logged.operators.empty()) {
    if (!model.is_the_file && logged.file_bytes && !has_size_of(logged, graph))
      run.notes.push_back(fmt::format("Nothing shows that the file it measured, {}, is this model.",
                                      in_quotes(logged.graph)));
    return run;
  }
  try {
    run.kernels = find_tflite_nodes(logged.operators, graph.main(), run.delegation);
  } catch (const OtherModel& error) {
    if (model.is_the_file) throw;
    run.notes.push_back(fmt::format("Only its total time is used, because {}.", error.what()));
    return run;
  }
  const auto delegated = std::ranges::find_if(run.kernels, &KernelTime::delegated);
  if (!run.delegation && delegated != run.kernels.end())
    run.delegation = {.delegate = delegated->operator_name};
  if (run.delegation) run.delegation = delegation_in(run.kernels, graph.main(), *run.delegation);
  run.is_from_cpu = !run.delegation;
  return run;
}

}  // namespace

LoggedRun read_log(const std::filesystem::path& file, const LoggedModel& model, const SourceLocation& where) {
  const MappedFile mapped(file, "log", kMaxLogBytes, where);
  const std::string name = printable(file.string());
  std::string_view text = mapped.text();
  if (text.substr(0, 8).find('\0') != std::string_view::npos) {
    throw InputError({name, 1}, "there is a NUL byte here, as in UTF-16 text or a binary file",
                     "Save the log as UTF-8 text. PowerShell's > writes UTF-16.");
  }
  constexpr std::string_view kMark = "\ufeff";
  if (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  try {
    return is_json(text) ? from_onnxruntime(text, name, model) : from_text(text, name, model);
  } catch (const OtherModel& error) {
    throw InputError(where, fmt::format("{} is the log of another model: {}", name, error.what()),
                     error.remedy());
  }
}

}  // namespace nnemu::calibrate
