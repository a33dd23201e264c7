#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "emulator/analysis/explore/trial/trial.h"
#include "emulator/analysis/explore/trial/variant.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu::explore {

// Asked often, from any thread. An empty one never says yes.
using ShouldStop = std::function<bool()>;
// Thrown out of a trial that was told to stop.
struct Stopped {};

// Plays variants of one scenario: its workload, or else a program against its devices. Any number of threads
// may do so at once, and they share the models and what has been computed from them.
class Harness {
 public:
  // Plays the scenario as written. A command with no time limit gets one from how long that takes.
  // Throws InputError.
  explicit Harness(const ScenarioSource& source, std::optional<Command> command = {},
                   const ShouldStop& stop = {});

  const ScenarioSource& source() const { return source_; }
  bool has_program() const { return command_.has_value(); }
  const Scenario& scenario() const { return scenario_; }
  const Variant& as_written() const { return as_written_; }
  const Trial& first_trial() const { return first_trial_; }
  const Trial& faultless_trial() const { return faultless_trial_; }

  // Throws InputError if the variant is not a valid scenario, and WriteError for a full disk.
  Trial play(const Variant& variant, const ShouldStop& stop = {}) const;
  // The same, but by way of its text, as `nnemu run` or `nnemu exec` would.
  Trial replay(const Variant& variant, const ShouldStop& stop = {}) const;
  std::string text_of(const Variant& variant) const { return writer_.write(variant).text; }

 private:
  Scenario load(const ScenarioSource& source) const;
  Scenario scenario_of(const Variant& variant) const;
  Trial play_program(const Variant& variant, const Scenario& scenario) const;

  std::optional<Command> command_;
  std::shared_ptr<ModelCache> models_ = make_model_cache();
  mutable std::mutex models_mutex_;
  mutable ResultCache result_cache_;
  ScenarioSource source_;
  Scenario scenario_;
  VariantWriter writer_;
  Variant as_written_;
  Trial first_trial_;
  Trial faultless_trial_;
  bool judges_leaks_ = false;  // It takes a program that exits normally when there is no fault.
};

// Runs the scenario's workload. Stopped and WriteError pass through, an InputError means that the run passed
// a limit, and any other exception is taken for a bug in nnemu.
Trial play_workload(const Scenario& scenario, EventReader& extra, ResultCache* result_cache = nullptr);

}  // namespace nnemu::explore
