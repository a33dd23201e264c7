#pragma once

#include <memory>
#include <span>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/scenario/variants.h"

namespace nnemu {

using Overrides = std::vector<Override>;
using Trials = std::vector<Trial>;  // There is one for each client.

// Returns true if a device takes time to compile and caches the result, but states no time for loading it.
// The simulation then loads it instantly, which says nothing about the real device.
bool lacks_cache_time(const DeviceSpec& device);

// Returns true if two times differ, but by no more than the errors of their trials could explain.
bool is_within_error(Duration first, const Trial& of_first, Duration second, const Trial& of_second);

// Runs variants of one scenario. Each is loaded from its overrides, as `nnemu run --set` would load it.
class TrialRunner {
 public:
  TrialRunner(ScenarioSource source, unsigned threads);

  reader::SharedNode document() const { return document_of(source_, cache_.get()); }
  const Scenario& scenario() const { return scenario_; }

  // Runs the scenario unchanged, and sends its events to `readers` too. Call this before any other run.
  Report run_unchanged(std::vector<EventReader*> readers);
  const Trials& unchanged() const { return unchanged_; }

  // Runs each variant briefly and without values, which is enough to choose among many of them.
  std::vector<Trials> run_briefly(std::span<const Overrides> variants);
  std::vector<Trials> run(std::span<const Overrides> variants);

 private:
  std::vector<Scenario> load(std::span<const Overrides> variants);

  ScenarioSource source_;
  unsigned threads_;
  std::shared_ptr<ModelCache> cache_ = make_model_cache();
  Scenario scenario_;
  Trials unchanged_;
};

}  // namespace nnemu
