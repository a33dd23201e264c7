#include "emulator/simulation/devices/timing/latency_model.h"

#include <map>
#include <numeric>

#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/kernels.h"
#include "emulator/simulation/devices/timing/node_load.h"
#include "emulator/simulation/placement.h"

namespace nnemu {
namespace {

std::optional<WorkRate> stated_rate(const ComputeRates& rates, OperandCode type, bool relaxed) {
  if (relaxed && rates.relaxed) return rates.relaxed;
  if (const auto found = rates.by_type.find(type); found != rates.by_type.end()) return found->second;
  return rates.w8a16 && precision_of(type) == ModelPrecision::kW8a16 ? rates.w8a16 : rates.fallback;
}

template <class Key, class Value>
const Value* entry_for(const std::map<Key, Value>& entries, const Key& key) {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

std::optional<WorkRate> stated_rate(const PrecisionRates* rates, ModelPrecision precision, bool is_int4) {
  if (rates == nullptr) return std::nullopt;
  const WorkRate* found = is_int4 ? entry_for(rates->by_precision, ModelPrecision::kInt4) : nullptr;
  if (found == nullptr) found = entry_for(rates->by_precision, precision);
  return found != nullptr ? *found : rates->fallback;
}

double memory_time(const OperationTime& time) { return time.memory + time.weights + time.spill; }

// Sets the part of a node's time that is hidden, given the totals of its kernel.
void hide_overlap(OperationTime& time, double kernel_compute, double kernel_memory, double overlap) {
  const auto [of_compute, of_memory] = hidden_fractions(kernel_compute, kernel_memory, overlap);
  time.hidden = of_compute * time.compute + of_memory * memory_time(time);
}

// Estimates the load of an operation that depends on a tensor of unknown shape. Its shape rule cannot be
// used, so it is treated as a custom operator.
ops::OperationLoad guess_load(const Model& model, const Operation& operation) {
  if (is_control_flow(operation.code)) return {};
  const ops::DeclaredOperation declared(model, operation);
  OperationView view = declared.view();
  view.code = OperationCode::kCustom;
  return ops::load_of(view);
}

}  // namespace

void add_terms(const OperationTime& time, TimeTerms& terms) {
  if (time.listed != nullptr || (time.modelled() == 0 && !time.is_fused)) return;
  const Duration compute = to_duration(time.compute);
  if (terms.operator_class.empty() || compute > terms.compute) {
    terms.operator_class = name_of(time.kind);
    terms.fused = time.is_fused;
  }
  terms.per_operation += to_duration(time.per_operation);
  terms.compute += compute;
  terms.memory += to_duration(time.memory);
  terms.weights += to_duration(time.weights);
  terms.spill += to_duration(time.spill);
  terms.hidden += to_duration(time.hidden);
}

IndexedVector<OperationIndex, ops::OperationLoad> estimated_loads(const Model& model) {
  const auto known = ops::static_loads(model);
  IndexedVector<OperationIndex, ops::OperationLoad> loads;
  loads.reserve(known.size());
  for (const OperationIndex index : known.indices()) {
    loads.push_back(known[index] ? *known[index] : guess_load(model, model.operations[index]));
  }
  return loads;
}

WorkRate LatencyModel::compute_rate(OperandCode type, bool relaxed) const {
  relaxed = relaxed && is_float32(type);
  if (const auto stated = stated_rate(latency_.compute, type, relaxed)) return *stated;
  // The device states no rate, so the CPU's is divided by the relative time that the device reports for this
  // type, if it reports one.
  const WorkRate cpu = stated_rate(cpu_latency_.compute, type, relaxed).value_or(kDefaultCpuRate);
  const PerformanceInfo reported = relaxed ? device_.performance.relaxed : device_.performance.of(type);
  const bool is_reported = reported.time != PerformanceInfo().time;
  return {is_reported ? cpu.per_second / reported.time : cpu.per_second};
}

WorkRate LatencyModel::rate_for(const NodeLoad& load, ModelPrecision precision, const PrecisionRates* own,
                                bool relaxed) const {
  if (const auto rate = stated_rate(own, precision, load.has_int4_weights)) return *rate;
  for (std::optional kind = load.kind; kind; kind = general_class_of(*kind)) {
    if (const auto rate =
            stated_rate(entry_for(latency_.class_rates, *kind), precision, load.has_int4_weights))
      return *rate;
  }
  if (load.has_int4_weights && latency_.compute.int4) return *latency_.compute.int4;
  const bool is_half = latency_.float32_as_float16 && is_float32(load.type);
  return compute_rate(is_half ? OperandCode::kTensorFloat16 : load.type, relaxed);
}

// An entry named FOREIGN in `latency.operations` gives one time to all operators of unknown cost.
OperationTime LatencyModel::unknown_time(std::string_view operator_name) const {
  const Distribution* listed = entry_for(latency_.operations, OperatorName(operator_name));
  if (listed == nullptr) listed = entry_for(latency_.operations, OperatorName(OperationCode::kCustom));
  return listed != nullptr ? OperationTime{listed} : OperationTime{.unknown_cost = operator_name};
}

LatencyModel::Listing LatencyModel::find_spellings(const frameworks::OperatorSpellings& names) const {
  if (const Distribution* listed = names.find_in(latency_.operations)) return {OperationTime{listed}};
  return {.rates = names.find_in(latency_.operator_rates)};
}

LatencyModel::Listing LatencyModel::find_operation(const Model& model, const Operation& operation) const {
  if (operation.is_auxiliary) return {};
  if (is_extension(operation.code))
    return {OperationTime{find_extension_operation(device_, model, operation.code)}};
  if (operation.code == OperationCode::kCustom) {
    // Lowering names such an operation "OPERATOR:node".
    const std::string_view kind = std::string_view(operation.name).substr(0, operation.name.find(':'));
    return {unknown_time(kind.empty() ? name_of(operation.code) : kind)};
  }
  if (latency_.operations.empty() && latency_.operator_rates.empty()) return {};
  return find_spellings(operation.code);
}

LatencyModel::Listing LatencyModel::find_node(const source::Subgraph& subgraph,
                                              const source::Node& node) const {
  if (!node.runs()) return {};
  if (!node.work.is_known()) return {unknown_time(node.operator_name)};
  if (is_computed_once(subgraph, node) || (latency_.operations.empty() && latency_.operator_rates.empty()))
    return {};
  return find_spellings({subgraph, node});
}

// Returns every term but those that depend on the node's kernel: `per_operation` and `hidden`.
OperationTime LatencyModel::time_of(const NodeLoad& load, const NodeUsage& usage, const PrecisionRates* own,
                                    bool relaxed) const {
  const std::optional<ActivationMemory>& on_chip = latency_.activation_memory;
  return {.compute = usage.work * 1e9 / rate_for(load, usage.precision, own, relaxed).per_second,
          .memory = time_to_move(usage.activation_bytes, latency_.memory),
          .weights = time_to_move(usage.constant_bytes, latency_.weights),
          .spill = on_chip ? time_to_move(usage.spilled_bytes, on_chip->spill) : 0,
          .traffic = usage.constant_bytes + (on_chip ? usage.spilled_bytes : usage.activation_bytes),
          .kind = usage.kind,
          .precision = load.has_int4_weights ? ModelPrecision::kInt4 : usage.precision};
}

std::vector<OperationTime> LatencyModel::time_step(std::span<NodeLoad> loads,
                                                   std::span<const Listing> listing, bool relaxed) const {
  for (std::size_t at = 0; at < loads.size(); ++at) {
    NodeLoad& load = loads[at];
    if (listing[at].time) {
      // A time that is listed stands alone, so the node neither joins a kernel nor takes others in.
      load.fusion = NodeLoad::Fusion::kNone;
      load.output_elements = 0;
    } else if (listing[at].rates != nullptr && load.fusion > NodeLoad::Fusion::kElementwise) {
      load.fusion = NodeLoad::Fusion::kElementwise;  // An operator with a speed of its own is never free.
    }
  }
  const std::vector<NodeUsage> usages = compile_kernels(loads, latency_, relaxed);
  std::vector<OperationTime> times;
  times.reserve(loads.size());
  std::vector<double> kernel_compute(loads.size());
  std::vector<double> kernel_memory(loads.size());
  for (std::size_t at = 0; at < loads.size(); ++at) {
    OperationTime& time = times.emplace_back(
        listing[at].time ? *listing[at].time : time_of(loads[at], usages[at], listing[at].rates, relaxed));
    const std::optional<std::size_t> kernel = usages[at].kernel;
    if (listing[at].time || !kernel) continue;
    time.is_fused = *kernel != at;
    if (!time.is_fused) time.per_operation = static_cast<double>(latency_.per_operation.count());
    kernel_compute[*kernel] += time.compute;
    kernel_memory[*kernel] += memory_time(time);
  }
  for (std::size_t at = 0; at < loads.size(); ++at) {
    if (const std::optional<std::size_t> kernel = usages[at].kernel)
      hide_overlap(times[at], kernel_compute[*kernel], kernel_memory[*kernel], latency_.overlap);
  }
  return times;
}

OperationTime LatencyModel::operation(const Model& model, const Operation& operation,
                                      const ops::OperationLoad& amounts) const {
  const Listing listing = find_operation(model, operation);
  if (listing.time) return *listing.time;
  const NodeLoad load = load_of_operation(model, operation, amounts);
  if (!load.runs || (latency_.fusion && load.fusion == NodeLoad::Fusion::kAlias)) return {};
  OperationTime time =
      time_of(load, usage_alone(load, latency_, model.relaxed), listing.rates, model.relaxed);
  time.per_operation = static_cast<double>(latency_.per_operation.count());
  hide_overlap(time, time.compute, memory_time(time), latency_.overlap);
  return time;
}

std::vector<OperationTime> LatencyModel::operations(const Model& model) const {
  std::vector<NodeLoad> loads = loads_of_operations(model, estimated_loads(model));
  std::vector<Listing> listing;
  listing.reserve(loads.size());
  for (const Operation& one : model.operations) listing.push_back(find_operation(model, one));
  return time_step(loads, listing, model.relaxed);
}

std::vector<OperationTime> LatencyModel::nodes(const source::Graph& graph,
                                               std::span<const source::NodeIndex> step, bool relaxed) const {
  std::vector<NodeLoad> loads = loads_of_nodes(graph, step);
  std::vector<Listing> listing;
  listing.reserve(step.size());
  for (const source::NodeIndex index : step)
    listing.push_back(find_node(graph.main(), graph.main().nodes[index]));
  return time_step(loads, listing, relaxed);
}

IndexedVector<OperationIndex, double> LatencyModel::expected_times(const Model& model) const {
  std::map<const Model*, double> totals;
  const auto times_of = [&](const Model& timed) {
    const std::vector<OperationTime> own = operations(timed);
    IndexedVector<OperationIndex, double> times;
    for (const OperationIndex index : timed.operations.indices()) {
      const Operation& one = timed.operations[index];
      double time = own[position(index)].expected();
      for (const OperandIndex input : one.inputs) {
        const Model* referenced = timed.operands[input].model.get();
        if (referenced != nullptr) time += totals.at(referenced) * (one.code == OperationCode::kIf ? 0.5 : 1);
      }
      times.push_back(time);
    }
    return times;
  };
  for (const Model* referenced : referenced_models(model)) {
    const auto times = times_of(*referenced);
    totals[referenced] = std::accumulate(times.begin(), times.end(), 0.0);
  }
  return times_of(model);
}

Duration LatencyModel::size_dependent_compile_time(const ModelSummary& model) const {
  return to_duration(static_cast<double>(latency_.prepare_per_operation.count()) *
                         static_cast<double>(model.operations) +
                     time_to_move(static_cast<double>(model.weights), latency_.prepare_weights));
}

}  // namespace nnemu
