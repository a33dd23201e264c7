#include "emulator/analysis/calibrate/table/named_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/analysis/calibrate/logs/delegation.h"
#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/models/model_file.h"
#include "emulator/models/nnapi/graph_of.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/models/model_library.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

source::SharedGraph graph_in_scenario(const Measurement& row, ModelCache& cache) {
  const std::string file = printable(row.file.string());
  const reader::SharedNode document = cache.document(file, [&] {
    const MappedFile mapped(row.file, "scenario", reader::kMaxDocumentBytes, row.where);
    return reader::with_models_spelled_out(
        reader::parse_document(mapped.text(), {file, row.file.parent_path()}));
  });
  const reader::Node* models = document->find("models");
  if (models == nullptr || models->entries.empty())
    throw InputError(row.where, file + " has no 'models'", "Write the model there, as in a scenario.");
  std::vector<std::string_view> names;
  for (const reader::Entry& entry : models->entries) names.emplace_back(entry.key->text);
  if (row.scenario_model.empty() && names.size() > 1) {
    throw InputError(
        row.where, fmt::format("{} has {} models", file, names.size()),
        fmt::format("Name one after the file, as in {}#{}.", row.label, printable(names.front())));
  }
  const std::string name(row.scenario_model.empty() ? names.front() : row.scenario_model);
  if (models->find(name) == nullptr)
    throw InputError(row.where, fmt::format("{} has no model {}", file, in_quotes(name)),
                     suggest(name, names));
  if (!row.options.input_shapes.empty() || !row.options.signature.empty()) {
    throw InputError(row.where, "a scenario's model takes no input_shapes or signature from the table",
                     "Give them in the scenario.");
  }
  return source::graph_of(*reader::ModelLibrary(models, {}, cache).get(name, false, nullptr));
}

source::SharedGraph graph_of_row(const Measurement& row, ModelCache& cache) {
  if (is_scenario_file(row.file)) return graph_in_scenario(row, cache);
  if (!row.file.empty()) return read_model(row.file, row.options);
  BuiltinModelSpec spec = row.builtin;
  spec.blank = true;
  return source::graph_of(make_builtin_model(spec));
}

// A latency in the table was presumably measured without the profiler, whose overhead inflates the kernels.
void fit_kernels_into(double latency, std::vector<KernelTime>& kernels) {
  double total = 0;
  for (const KernelTime& kernel : kernels) total += kernel.time;
  if (total <= latency) return;
  for (KernelTime& kernel : kernels) kernel.time *= latency / total;
}

void add_log(Measurement& row) {
  const bool is_the_file = !row.graph->file.empty() && !row.precision;
  LoggedRun run = read_log(row.log, {*row.graph, is_the_file}, row.where);
  const std::string log = printable(row.log.string());
  if (row.latency) {
    run.latency = row.latency;
    fit_kernels_into(*row.latency, run.kernels);
  } else if (!run.latency) {
    throw InputError(row.where, log + " holds no timing",
                     "Give the row a latency_ms too, or the whole output of benchmark_model.");
  }
  if (run.delegation && row.unit == "cpu") {
    if (run.delegation->delegated_nodes > 0) {
      throw InputError(row.where,
                       fmt::format("the unit is cpu, but {} shows that {} ran the model", log,
                                   in_quotes(run.delegation->delegate)),
                       "Correct the unit or the log.");
    }
    run.delegation.reset();
  }
  if (run.delegation && run.delegation->delegated_nodes == 0) {
    run.notes.emplace_back("It is not fitted, because the delegate ran none of the model.");
  } else if (run.delegation && !run.delegation->is_exact) {
    run.notes.emplace_back(
        "It is not fitted, because it does not show which nodes stayed on the CPU. Measure again with "
        "per-operator profiling.");
  }
  static_cast<LoggedRun&>(row) = std::move(run);
}

// Returns the unit that a row's log shows, or empty text.
std::string_view unit_in_log(const Measurement& row) {
  if (!row.delegation) return row.is_from_cpu ? "cpu" : "";
  return kind_of_delegate(row.delegation->delegate) == DelegateKind::kGpu ? "gpu" : "npu";
}

// One profile describes one device, so rows without a unit must not come from different ones.
void settle_units(std::vector<Measurement>& rows) {
  const Measurement* first = nullptr;
  for (const Measurement& row : rows) {
    const std::string_view shown = unit_in_log(row);
    // Other delegates, such as NNAPI's and QNN's, may use the GPU too, so their logs do not prove the unit.
    const bool is_proven = shown == "cpu" || shown == "gpu";
    if (is_proven && !row.unit.empty() && row.unit != shown && row.has_known_placement()) {
      throw InputError(row.where,
                       fmt::format("the unit is {}, but the log shows that the {} ran the model",
                                   in_quotes(row.unit), shown == "cpu" ? "CPU" : "GPU"),
                       "Correct the unit or the log.");
    }
    if (!row.unit.empty() || shown.empty()) continue;
    if (first == nullptr) first = &row;
    if (shown == unit_in_log(*first)) continue;
    throw InputError(row.where,
                     fmt::format("this row's log is from the {}, but that of line {} is from the {}", shown,
                                 first->where.line, unit_in_log(*first)),
                     "Add a column 'unit' with cpu, gpu or npu, or make a table for each.");
  }
  if (first == nullptr) return;
  const std::string unit(unit_in_log(*first));
  for (Measurement& row : rows) {
    if (row.unit.empty()) row.unit = unit;
  }
}

}  // namespace

bool is_scenario_file(const std::filesystem::path& file) {
  const std::string extension = to_lower(file.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

void read_models(std::vector<Measurement>& rows) {
  std::set<std::string_view> builtins;
  for (const Measurement& row : rows) {
    if (row.file.empty() && builtins.insert(row.label).second)
      check_builtin_count(builtins.size(), row.builtin);
  }
  ModelCache cache;
  std::map<std::string_view, source::SharedGraph> graphs;
  for (Measurement& row : rows) {
    source::SharedGraph& graph = graphs[row.label];
    if (!graph) graph = graph_of_row(row, cache);
    row.graph = graph;
  }
}

void read_logs(std::vector<Measurement>& rows) {
  for (Measurement& row : rows) {
    if (!row.log.empty()) add_log(row);
  }
  settle_units(rows);
  if (std::ranges::any_of(rows, &Measurement::is_fitted)) return;
  const auto unplaced = std::ranges::find_if_not(rows, &Measurement::has_known_placement);
  if (unplaced == rows.end()) return;
  throw InputError(unplaced->where, "no row can be fitted, because no log shows nodes that the delegate ran",
                   "Measure with --enable_op_profiling=true, or add a model that the delegate runs whole.");
}

}  // namespace nnemu::calibrate
