#include "emulator/scenario/variants.h"

#include <algorithm>

#include "emulator/models/loaded_model.h"

namespace nnemu {
namespace {

// If loading fails, this tries again with values=never. It keeps that result only if a model has custom
// operators, and otherwise throws the first error again.
Scenario load_with_values_if_possible(ScenarioSource& source, ModelCache& cache) {
  try {
    return load_scenario(source, &cache);
  } catch (const InputError&) {
    ScenarioSource timing_only = source;
    timing_only.overrides.push_back({"values", "never"});
    Scenario scenario = load_scenario(timing_only, &cache);
    const auto is_native = [](const WorkloadClient& client) {
      return !client.spec->model || client.spec->model->custom_operators.empty();
    };
    if (std::ranges::all_of(clients_of(scenario), is_native)) throw;
    source = std::move(timing_only);
    return scenario;
  }
}

}  // namespace

Scenario load_experiment(ScenarioSource& source, ModelCache& cache) {
  Scenario scenario = load_with_values_if_possible(source, cache);
  if (scenario.workload.empty()) {
    throw InputError({source.file}, "the scenario has no workload, so there is nothing to measure",
                     "Add a stream, as in workload: [{model: NAME, count: 100}].");
  }
  scenario.clock = Clock::kVirtual;
  scenario.cache_directory.clear();
  return scenario;
}

}  // namespace nnemu
