#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu {

using Overrides = std::vector<Override>;
using Trials = std::vector<Trial>;  // There is one for each client.

// Returns true if a device takes time to compile and caches the result, but states no time for loading it.
// The simulation then loads it instantly, which says nothing about the real device.
bool lacks_cache_time(const DeviceSpec& device);

// Returns true if two times differ, but by no more than the errors of their trials could explain.
bool is_within_error(Duration first, const Trial& of_first, Duration second, const Trial& of_second);

// Runs variants of one scenario. Each is loaded from its overrides, as `nnemu run --set` would load it. The
// runs share their models, references and results.
class TrialRunner {
 public:
  TrialRunner(ScenarioSource source, unsigned threads, std::function<void(std::uint64_t)> progress = {});

  reader::SharedNode document() const { return document_of(source_, cache_.get()); }
  const Scenario& scenario() const { return scenario_; }

  // Runs the scenario unchanged, and sends its events to `readers` too. Call this before any other run.
  Report run_unchanged(std::vector<EventReader*> readers);
  const Trials& unchanged() const { return unchanged_; }
  // Returns each device's load in the unchanged run.
  const std::vector<double>& device_loads() const { return device_loads_; }

  // Runs each variant briefly and without values, which is enough to choose among many of them.
  std::vector<Trials> run_briefly(std::span<const Overrides> variants);
  std::vector<Trials> run(std::span<const Overrides> variants);
  // Runs a scenario that is not a variant, but may use the same models.
  Trials run_other(const Scenario& scenario);

 private:
  std::vector<Trials> run_each(std::span<const Overrides> variants,
                               const std::function<Trials(Scenario)>& run);

  ScenarioSource source_;
  unsigned threads_;
  std::function<void(std::uint64_t)> progress_;
  std::uint64_t trials_ = 0;
  std::shared_ptr<ModelCache> cache_ = make_model_cache();
  ResultCache result_cache_;
  Scenario scenario_;
  Trials unchanged_;
  std::vector<double> device_loads_;
};

}  // namespace nnemu
