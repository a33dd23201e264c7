#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "emulator/analysis/explore/trial/trial.h"
#include "emulator/analysis/explore/trial/variant.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu::explore {

// Returns true when the work should stop. It is called often, from any thread. An empty function means never
// stop.
using ShouldStop = std::function<bool()>;
// The exception that a trial throws when it is told to stop.
struct Stopped {};

// Runs variants of one scenario, using either its workload or a program. It is thread-safe, and all threads
// share the loaded models and cached results.
class TrialRunner {
 public:
  // Runs the scenario as written. If the command has no time limit, one is derived from how long this run
  // takes. Throws InputError.
  explicit TrialRunner(const ScenarioSource& source, std::optional<Command> command = {},
                       const ShouldStop& stop = {});

  const ScenarioSource& source() const { return source_; }
  bool has_program() const { return command_.has_value(); }
  const Scenario& scenario() const { return scenario_; }
  const Variant& as_written() const { return as_written_; }
  const Trial& first_trial() const { return first_trial_; }
  const Trial& fault_free_trial() const { return fault_free_trial_; }
  const ResultCache& result_cache() const { return result_cache_; }

  // Throws InputError if the variant is not a valid scenario, and WriteError for a full disk.
  Trial run(const Variant& variant, const ShouldStop& stop = {}) const;
  // Works like run(), but first converts the variant to YAML and loads it, as `nnemu run` or `nnemu exec`
  // would.
  Trial run_from_text(const Variant& variant, const ShouldStop& stop = {}) const;
  std::string text_of(const Variant& variant) const { return writer_.write(variant).text; }

 private:
  Scenario load(const ScenarioSource& source) const;
  Scenario scenario_of(const Variant& variant) const;
  Trial run_program_trial(const Variant& variant, const Scenario& scenario) const;

  std::optional<Command> command_;
  std::shared_ptr<ModelCache> models_ = make_model_cache();
  mutable std::mutex models_mutex_;
  mutable ResultCache result_cache_{ResultCache::Devices::kSame};
  ScenarioSource source_;
  Scenario scenario_;
  VariantWriter writer_;
  Variant as_written_;
  Trial first_trial_;
  Trial fault_free_trial_;
  // Leaks are checked only if the program exits normally when there is no fault.
  bool checks_leaks_ = false;
};

// Runs the scenario's workload, and also sends its events to `extra`. Stopped and WriteError propagate. Other
// exceptions become symptoms: an InputError means that the run exceeded a limit, and anything else is a bug
// in nnemu.
Trial run_workload(const Scenario& scenario, EventReader& extra, ResultCache* result_cache = nullptr);

}  // namespace nnemu::explore
