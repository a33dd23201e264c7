#include "emulator/analysis/calibrate/costs.h"

#include <cmath>
#include <string>

#include "emulator/analysis/calibrate/table/csv.h"
#include "emulator/base/text.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "emulator/simulation/devices/timing/node_load.h"

namespace nnemu::calibrate {
namespace {

// A missing compute speed would default to the CPU's, so free arithmetic gets the highest speed allowed.
constexpr WorkRate kFreeCompute{1e18};

double to_four_digits(double value) {
  if (value <= 0) return 0;
  const double unit = std::pow(10, std::floor(std::log10(value)) - 3);
  return std::round(value / unit) * unit;
}

std::vector<OperandCode> types_of(ModelPrecision precision) {
  using enum OperandCode;
  if (precision == ModelPrecision::kFloat32) return {kTensorFloat32};
  if (precision == ModelPrecision::kFloat16) return {kTensorFloat16};
  if (precision == ModelPrecision::kW8a16) return {kTensorQuant16Symm};
  return {kTensorQuant8AsymmSigned, kTensorQuant8Asymm};
}

}  // namespace

Names<Term> names_of(Term) {
  using enum Term;
  static constexpr Named<Term> kNames[] = {{kCompute, "compute"},
                                           {kMemory, "memory"},
                                           {kWeights, "weights"},
                                           {kSpill, "spill"},
                                           {kPerOperation, "per_operation"},
                                           {kDispatch, "dispatch"},
                                           {kTransfer, "transfer"},
                                           {kReload, "reload"}};
  return kNames;
}

std::vector<Term> parse_terms(std::string_view list) {
  std::vector<std::string_view> known;
  for (const Named<Term>& entry : names_of(Term())) {
    if (entry.value != Term::kSpill && entry.value != Term::kReload) known.push_back(entry.name);
  }
  std::vector<Term> terms;
  for (const std::string& word : split_at_commas(list)) {
    const std::optional<Term> term = find_by_name<Term>(word);
    if (!term || term == Term::kSpill || term == Term::kReload)
      throw InputError({"--terms"}, "there is no term " + in_quotes(word), suggest(word, known));
    terms.push_back(*term);
  }
  return terms;
}

Costs costs_of(const DeviceSpec& device, const DeviceSpec& cpu) {
  const LatencyModel model(device, cpu, Route::kFramework);
  const Latency& latency = model.terms();
  Costs costs{};
  for (std::size_t cost = 0; cost < kComputeCosts; ++cost) {
    const NodeLoad load{.kind = class_of(cost), .type = types_of(precision_at(cost)).front()};
    costs[cost] = 1e9 / model.rate_for(load, precision_at(cost), nullptr, false).per_second;
  }
  costs[cost_of(Term::kMemory)] = time_to_move(1, latency.memory);
  costs[cost_of(Term::kWeights)] = time_to_move(1, latency.weights);
  costs[cost_of(Term::kTransfer)] = time_to_move(1, latency.transfer);
  costs[cost_of(Term::kPerOperation)] = static_cast<double>(latency.per_operation.count());
  costs[cost_of(Term::kDispatch)] = static_cast<double>(latency.dispatch.mean().count());
  if (latency.activation_memory)
    costs[cost_of(Term::kSpill)] = time_to_move(1, latency.activation_memory->spill);
  if (device.weight_memory) costs[cost_of(Term::kReload)] = time_to_move(1, device.weight_memory->reload);
  return costs;
}

DeviceSpec with_costs(DeviceSpec form, const Costs& costs, bool by_class) {
  const auto speed = [&](OperatorClass kind, ModelPrecision precision) {
    const double cost = costs[cost_of(kind, precision)];
    return cost > 0 ? WorkRate{to_four_digits(1e9 / cost)} : kFreeCompute;
  };
  const auto bandwidth = [&](Term term) {
    const double cost = costs[cost_of(term)];
    return cost > 0 ? std::optional(ByteRate{to_four_digits(1e9 / cost)}) : std::nullopt;
  };
  const auto duration = [&](Term term) { return to_duration(to_four_digits(costs[cost_of(term)])); };

  Latency& latency = form.latency;
  const auto usual = [&](ModelPrecision precision) { return speed(OperatorClass::kConvolution, precision); };
  latency.compute = {
      .fallback = usual(latency.float32_as_float16 ? ModelPrecision::kFloat16 : ModelPrecision::kFloat32)};
  latency.class_rates.clear();
  for (const ModelPrecision precision : kFittedPrecisions) {
    if (precision == ModelPrecision::kFloat32 && latency.float32_as_float16) continue;
    for (std::size_t kind = 0; by_class && kind < kOperatorClassCount; ++kind) {
      const auto named = static_cast<OperatorClass>(kind);
      latency.class_rates[named].by_precision[precision] = speed(named, precision);
    }
    if (by_class || usual(precision).per_second == latency.compute.fallback->per_second) continue;
    if (precision == ModelPrecision::kFloat16) latency.compute.relaxed = usual(precision);
    if (precision == ModelPrecision::kW8a16) {
      latency.compute.w8a16 = usual(precision);
    } else {
      for (const OperandCode type : types_of(precision)) latency.compute.by_type[type] = usual(precision);
    }
  }
  latency.memory = bandwidth(Term::kMemory);
  latency.weights = bandwidth(Term::kWeights);
  latency.transfer = bandwidth(Term::kTransfer);
  latency.per_operation = duration(Term::kPerOperation);
  latency.dispatch = Distribution(duration(Term::kDispatch));
  if (const auto spill = bandwidth(Term::kSpill); spill && latency.activation_memory)
    latency.activation_memory->spill = *spill;
  if (const auto reload = bandwidth(Term::kReload); reload && form.weight_memory)
    form.weight_memory->reload = *reload;
  return form;
}

}  // namespace nnemu::calibrate
