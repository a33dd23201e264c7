#include "emulator/simulation/devices/timing/latency_model.h"

#include <map>
#include <numeric>

#include "emulator/frameworks/support/node_support.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/support_rules.h"

namespace nnemu {
namespace {

std::optional<WorkRate> stated_rate(const ComputeRates& rates, OperandCode type, bool relaxed) {
  if (relaxed && rates.relaxed) return rates.relaxed;
  const auto found = rates.by_type.find(type);
  return found != rates.by_type.end() ? found->second : rates.fallback;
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

const Distribution* LatencyModel::listed_time(const OperatorName& name) const {
  const auto listed = latency_.operations.find(name);
  return listed == latency_.operations.end() ? nullptr : &listed->second;
}

// An entry named FOREIGN in `latency.operations` gives one time to all operators of unknown cost.
OperationTime LatencyModel::unknown_time(std::string_view operator_name) const {
  const Distribution* listed = listed_time(operator_name);
  if (listed == nullptr) listed = listed_time(OperationCode::kCustom);
  return listed != nullptr ? OperationTime{listed} : OperationTime{.unknown_cost = operator_name};
}

OperationTime LatencyModel::modelled_time(const ops::OperationLoad& load, OperandCode type,
                                          bool relaxed) const {
  return {.per_operation = static_cast<double>(latency_.per_operation.count()),
          .compute = load.work * 1e9 / compute_rate(type, relaxed).per_second,
          .memory = time_to_move(load.activation_bytes, latency_.memory),
          .weights = time_to_move(load.constant_bytes, latency_.weights)};
}

OperationTime LatencyModel::operation(const Model& model, const Operation& operation,
                                      const ops::OperationLoad& load) const {
  if (is_extension(operation.code)) return {find_extension_operation(device_, model, operation.code)};
  if (operation.code == OperationCode::kCustom) {
    // Lowering names such an operation "OPERATOR:node".
    const std::string_view kind = std::string_view(operation.name).substr(0, operation.name.find(':'));
    return unknown_time(kind.empty() ? name_of(operation.code) : kind);
  }
  if (!latency_.operations.empty()) {
    if (const Distribution* listed = listed_time(operation.code)) return {listed};
  }
  const OperandCode type =
      operation.inputs.empty() ? OperandCode::kTensorFloat32 : model.operands[operation.inputs[0]].type.code;
  return modelled_time(load, type, model.relaxed);
}

OperationTime LatencyModel::node(const source::Graph& graph, source::NodeIndex index, bool relaxed) const {
  const source::Subgraph& main = graph.main();
  const source::Node& node = main.nodes[index];
  const source::Work& work = node.work;
  if (!work.is_known()) return unknown_time(node.operator_name);
  if (is_computed_once(main, node)) return {};
  if (!latency_.operations.empty()) {
    if (const Distribution* listed = listed_time(std::string_view(node.operator_name))) return {listed};
  }
  const source::Tensor* input = main.argument(node, 0);
  const std::optional<OperandCode> type =
      input != nullptr ? frameworks::operand_code_of(input->type) : std::nullopt;
  return modelled_time({work.operations(), work.bytes_read + work.bytes_written, work.weight_bytes},
                       type.value_or(OperandCode::kTensorFloat32), relaxed);
}

IndexedVector<OperationIndex, double> LatencyModel::expected_times(const Model& model) const {
  std::map<const Model*, double> totals;
  const auto times_of = [&](const Model& timed) {
    const auto loads = estimated_loads(timed);
    IndexedVector<OperationIndex, double> times;
    for (const OperationIndex index : loads.indices()) {
      const Operation& one = timed.operations[index];
      double time = operation(timed, one, loads[index]).expected();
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
