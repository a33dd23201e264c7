#pragma once

#include <memory>
#include <span>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/scenario/variants.h"

namespace nnemu {

using Overrides = std::vector<Override>;
using Trials = std::vector<Trial>;  // One for each stream.

// Whether a device caches compilations that take time, but states no time for loading one. The simulation
// then loads it in no time, which says nothing about the real device.
bool lacks_cache_time(const DeviceSpec& device);

// Runs variants of one scenario. Each is loaded from its overrides, as `nnemu run --set` would load it.
class TrialRunner {
 public:
  TrialRunner(ScenarioSource source, unsigned threads);

  reader::SharedNode document() const { return document_of(source_, cache_.get()); }
  const Scenario& scenario() const { return scenario_; }

  // The scenario as it is, with further readers. Call it first.
  Report run_unchanged(std::vector<EventReader*> readers);
  const Trials& unchanged() const { return unchanged_; }

  // Short runs without values, which are good for choosing among many variants.
  std::vector<Trials> sketch(std::span<const Overrides> variants);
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
