#include "emulator/analysis/explore/trial/trial_runner.h"

#include <algorithm>
#include <chrono>

#include "emulator/analysis/explore/trial/invariants.h"
#include "emulator/analysis/explore/trial/program_trial.h"
#include "emulator/base/output_file.h"
#include "emulator/report/recorder.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/world.h"

namespace nnemu::explore {
namespace {

using namespace std::chrono_literals;

// A command without a time limit gets kFirstTimeLimit for its first run. Later runs get kTimeLimitFactor
// times the length of that run, plus kTimeLimitSlack.
constexpr Duration kFirstTimeLimit = 10min;
constexpr Duration kTimeLimitSlack = 2s;
constexpr int kTimeLimitFactor = 10;

// Interrupts a long run by throwing Stopped.
class StopCheck final : public EventReader {
 public:
  explicit StopCheck(const ShouldStop& stop) : stop_(stop) { check(); }
  void subscribe(EventSource& events) override { events.subscribe<&StopCheck::execution_ended>(*this); }

 private:
  void execution_ended(const ExecutionEnded&) { check(); }
  void check() const {
    if (stop_ && stop_()) throw Stopped();
  }

  const ShouldStop& stop_;
};

// Removes the keys that a search must not use. The original is loaded first, so that its errors are reported
// with their line numbers. A program is its own workload, so streams are kept only for their expectations and
// tolerances. A workload must not wait on the wall clock or find another run's caches.
ScenarioSource without_unusable_keys(const ScenarioSource& source, bool has_program, ModelCache& models) {
  const Scenario scenario = load_scenario(source, &models);
  if (!has_program) return without_keys(source, {"clock", "cache_directory"});
  return scenario.workload.empty() ? without_keys(source, {"models"}) : without_keys(source, {});
}

}  // namespace

Trial run_workload(const Scenario& scenario, EventReader& extra, ResultCache* result_cache) {
  Trial trial{.calls = CallLog(scenario)};
  Recorder recorder(scenario, Recorder::Clients::kWorkload, Recorder::Detail::kTotals);
  Invariants invariants(scenario);
  try {
    run_scenario(scenario,
                 {.readers = {&recorder, &invariants, &trial.calls, &extra}, .result_cache = result_cache});
    const Report report = recorder.report();
    trial.checked_values = std::ranges::any_of(report.streams, &StreamReport::verified);
    for (const StreamReport& stream : report.streams) trial.executions.push_back(stream.executions);
    trial.symptoms = symptoms_of(report);
    trial.symptoms.insert(trial.symptoms.begin(), invariants.violations().begin(),
                          invariants.violations().end());
  } catch (const WriteError&) {
    throw;
  } catch (const InputError& error) {
    trial.symptoms = {{Symptom::Kind::kLimit, "a limit is passed", {}, error.problem()}};
    trial.limit_error = std::current_exception();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    trial.symptoms = {{Symptom::Kind::kInternalError, error.what()}};
  }
  return trial;
}

TrialRunner::TrialRunner(const ScenarioSource& source, std::optional<Command> command, const ShouldStop& stop)
    : command_(std::move(command)),
      source_(without_unusable_keys(source, command_.has_value(), *models_)),
      scenario_(load(source_)),
      writer_(source_, scenario_),
      as_written_(Variant::of(scenario_)) {
  if (!command_ && scenario_.workload.empty()) {
    throw InputError({source.file}, "the scenario has no workload to explore",
                     "Add one, or give a program after --, as in nnemu explore scenario.yaml -- ./app.");
  }
  // Every trial copies the scenario, and none reports where its numbers come from.
  scenario_.cpu.figures.clear();
  for (DeviceSpec& device : scenario_.devices) device.figures.clear();
  const bool picks_time_limit = command_ && !command_->time_limit;
  if (command_) command_->output = Command::Output::kCaptured;
  if (picks_time_limit) command_->time_limit = kFirstTimeLimit;
  const auto began = std::chrono::steady_clock::now();
  first_trial_ = run(as_written_, stop);
  if (first_trial_.limit_error) std::rethrow_exception(first_trial_.limit_error);
  if (picks_time_limit)
    command_->time_limit = kTimeLimitSlack + kTimeLimitFactor * (std::chrono::steady_clock::now() - began);

  if (command_ && first_trial_.calls.sites().empty()) {
    const std::string ending = first_trial_.symptoms.empty() ? "ended" : first_trial_.symptoms[0].name;
    throw InputError({command_->arguments[0]}, "it " + ending + " without calling any emulated device",
                     "Run it under nnemu exec to see what it does.");
  }
  Variant fault_free = as_written_;
  fault_free.faults.clear();
  fault_free_trial_ = as_written_.faults.empty() ? first_trial_ : run(fault_free, stop);
  checks_leaks_ = command_ && std::ranges::count(fault_free_trial_.symptoms, Symptom::Kind::kProgram,
                                                 &Symptom::kind) == 0;
  // The scenario's own faults may cause a leak, which can only be detected now that there is a fault-free run
  // to compare with.
  if (checks_leaks_ && !as_written_.faults.empty() && first_trial_.unfreed != fault_free_trial_.unfreed)
    first_trial_ = run(as_written_, stop);
}

Scenario TrialRunner::load(const ScenarioSource& source) const {
  const std::lock_guard lock(models_mutex_);
  return load_scenario(source, models_.get());
}

Scenario TrialRunner::scenario_of(const Variant& variant) const {
  // A bound such as "1%" depends on the stream's count, so a changed workload has to go through the loader.
  if (variant.workload != as_written_.workload) {
    const reader::SharedNode document = writer_.document_of(variant);
    const std::lock_guard lock(models_mutex_);
    return load_document(*document, source_.file, *models_);
  }
  Scenario scenario = scenario_;
  scenario.seed = variant.seed;
  scenario.ties = variant.ties;
  scenario.clock = variant.clock;
  scenario.faults.assign(variant.faults.begin(), variant.faults.end());
  return scenario;
}

Trial TrialRunner::run_program_trial(const Variant& variant, const Scenario& scenario) const {
  const ObjectCounts* usual = checks_leaks_ ? &fault_free_trial_.unfreed : nullptr;
  Trial trial = run_program(writer_.write(variant), scenario, *command_, usual);
  if (!trial.calls.saw_corruption() || trial.symptoms.empty() ||
      trial.symptoms[0].exit != Symptom::ProgramExit::kErrorStatus)
    return trial;

  // A program is right to report wrong values. Its error counts only if it also occurs without the
  // corruption.
  Variant control = variant;
  std::erase_if(control.faults,
                [](const FaultSpec& fault) { return std::holds_alternative<Corrupt>(fault.effect); });
  if (run_program(writer_.write(control), scenario_of(control), *command_, nullptr).find(trial.symptoms[0]) ==
      nullptr)
    trial.symptoms.clear();
  return trial;
}

Trial TrialRunner::run(const Variant& variant, const ShouldStop& stop) const {
  StopCheck check(stop);
  const Scenario scenario = scenario_of(variant);
  return command_ ? run_program_trial(variant, scenario) : run_workload(scenario, check, &result_cache_);
}

Trial TrialRunner::run_from_text(const Variant& variant, const ShouldStop& stop) const {
  StopCheck check(stop);
  const Scenario scenario = load(writer_.write(variant));
  return command_ ? run_program_trial(variant, scenario) : run_workload(scenario, check, &result_cache_);
}

}  // namespace nnemu::explore
