#include "emulator/simulation/devices/timing/latency_model.h"

#include <map>
#include <numeric>

#include "emulator/simulation/devices/support/support_rules.h"

namespace nnemu {
namespace {

std::optional<WorkRate> stated_rate(const ComputeRates& rates, OperandCode type, bool relaxed) {
  if (relaxed && rates.relaxed) return rates.relaxed;
  const auto found = rates.by_type.find(type);
  return found != rates.by_type.end() ? found->second : rates.fallback;
}

// Estimates the load of an operation that follows an unknown shape. Its shape rule cannot be used there, so
// it is treated as a custom operator.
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
  if (const auto stated = stated_rate(device_.latency.compute, type, relaxed)) return *stated;
  const WorkRate cpu = stated_rate(cpu_.latency.compute, type, relaxed).value_or(kDefaultCpuRate);
  const PerformanceInfo reported = relaxed ? device_.performance.relaxed : device_.performance.of(type);
  const bool is_reported = reported.time != PerformanceInfo().time;
  return {is_reported ? cpu.per_second / reported.time : cpu.per_second};
}

OperationTime LatencyModel::operation(const Model& model, const Operation& operation,
                                      const ops::OperationLoad& load) const {
  const Latency& latency = device_.latency;
  if (is_extension(operation.code)) return {find_extension_operation(device_, model, operation.code)};
  if (const auto listed = latency.operations.find(operation.code); listed != latency.operations.end()) {
    return {&listed->second};
  }
  const OperandCode type =
      operation.inputs.empty() ? OperandCode::kTensorFloat32 : model.operands[operation.inputs[0]].type.code;
  return {.per_operation = static_cast<double>(latency.per_operation.count()),
          .compute = load.work * 1e9 / compute_rate(type, model.relaxed).per_second,
          .memory = time_to_move(load.activation_bytes, latency.memory),
          .weights = time_to_move(load.constant_bytes, latency.weights)};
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
  const Latency& latency = device_.latency;
  return to_duration(static_cast<double>(latency.prepare_per_operation.count()) *
                         static_cast<double>(model.operations) +
                     time_to_move(static_cast<double>(model.weights), latency.prepare_weights));
}

}  // namespace nnemu
