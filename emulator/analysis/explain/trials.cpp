#include "emulator/analysis/explain/trials.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "emulator/base/parallel.h"
#include "emulator/report/recorder.h"
#include "emulator/report/stages.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/world.h"

namespace nnemu {
namespace {

constexpr double kExecutionsOfBriefRun = 200;

// Collects what a Report lacks: the compilation time of each start, and whether anything altered values.
class TrialRecorder final : public EventReader {
 public:
  explicit TrialRecorder(const Scenario& scenario)
      : scenario_(scenario), clients_(clients_of(scenario)), starts_(clients_.size()) {}

  void subscribe(EventSource& events) override {
    events.subscribe<&TrialRecorder::compilation_ended, &TrialRecorder::step_ran, &TrialRecorder::fault_fired,
                     &TrialRecorder::execution_ended>(*this);
  }

  void compilation_ended(const CompilationEnded& event) {
    add_compiling(event.client, event.ended - event.began);
    for (const StepReport& step : event.steps) {
      if (step.cache != CacheOutcome::kHit) continue;
      const auto device = std::ranges::find(scenario_.devices, step.device, &DeviceSpec::name);
      if (lacks_cache_time(device != scenario_.devices.end() ? *device : scenario_.cpu))
        starts_[position(event.client)].restart_is_timed = whole_of(event.client).restart_is_timed = false;
    }
  }
  void step_ran(const StepRan& event) {
    if (position(event.origin.client) < starts_.size() && event.phases.compile > Duration::zero())
      add_compiling(event.origin.client, event.phases.compile);
    may_alter_values_ |= event.alters_values;
  }
  void fault_fired(const FaultFired& event) {
    may_alter_values_ |= std::holds_alternative<Corrupt>(scenario_.faults[event.fault].effect);
  }
  void execution_ended(const ExecutionEnded& event) {
    const StreamSpec& stream = *clients_[position(event.origin.client)].spec;
    Starts& starts = starts_[position(event.origin.client)];
    if (stream.restart_every && ++starts.executions % *stream.restart_every == 0) ++starts.restarts;
  }

  bool may_alter_values() const { return may_alter_values_; }

  Trials trials(const Report& report) const {
    Trials trials;
    for (const StreamReport* client : client_reports(report)) {
      const StreamReport& stream = *client;
      const Starts& starts = starts_[trials.size()];
      trials.push_back({.latency = stream.latency,
                        .time = stream.time,
                        .first_result = stream.first_result,
                        .start_up = starts.took[0],
                        .next_start_up = starts.has_restarted && starts.restart_is_timed
                                             ? std::optional(starts.took[1])
                                             : std::nullopt,
                        .executions = stream.executions - stream.dropped,
                        .wrong = stream.wrong,
                        .failed = stream.failed + stream.stuck,
                        .late = stream.late,
                        .fallbacks = stream.fallbacks,
                        .largest_error = stream.largest_error,
                        .steps = stream.plan.size(),
                        .unknown_cost = stream.unknown_cost,
                        .dropped = stream.dropped,
                        .fps = stream.fps,
                        .estimate = stream.estimate});
    }
    return trials;
  }

 private:
  struct Starts {
    Duration took[3] = {};       // The compilation times of the first start, the second, and all later ones.
    std::uint64_t restarts = 0;  // This counts a restart that is due, even after the last execution.
    bool has_restarted = false;
    std::uint64_t executions = 0;
    // It becomes false after a cache hit on a device whose profile states no time for one.
    bool restart_is_timed = true;
  };

  // Returns the entry of a stage's pipeline, or a stream's own.
  Starts& whole_of(ClientIndex client) { return starts_[clients_[position(client)].stream]; }

  void add_compiling(ClientIndex client, Duration took) {
    Starts& whole = whole_of(client);
    const auto add_to = [&](Starts& starts) {
      starts.took[std::min<std::uint64_t>(whole.restarts, 2)] += took;
      starts.has_restarted |= whole.restarts > 0;
    };
    add_to(whole);
    if (clients_[position(client)].stage) add_to(starts_[position(client)]);
  }

  const Scenario& scenario_;
  std::vector<WorkloadClient> clients_;
  std::vector<Starts> starts_;
  bool may_alter_values_ = false;
};

struct TrialRun {
  Report report;
  Trials trials;
  bool may_alter_values = false;
};

TrialRun run_trial(const Scenario& scenario, ResultCache& result_cache,
                   Recorder::Detail detail = Recorder::Detail::kTotals,
                   std::vector<EventReader*> readers = {}) {
  Recorder recorder(scenario, Recorder::Clients::kWorkload, detail);
  TrialRecorder trial_recorder(scenario);
  readers.insert(readers.end(), {&recorder, &trial_recorder});
  run_scenario(scenario, {.readers = std::move(readers), .result_cache = &result_cache});
  TrialRun run{.report = recorder.report(), .may_alter_values = trial_recorder.may_alter_values()};
  run.trials = trial_recorder.trials(run.report);
  return run;
}

// Computing values is most of the cost of a run, so they are computed only if something may alter them. They
// are also computed if a stream failed in the unchanged run (`may_fail`), because they may be the cause.
TrialRun run_with_values_if_needed(Scenario scenario, bool may_fail, ResultCache& result_cache) {
  const Values wanted = scenario.values == Values::kNever ? Values::kNever : Values::kAuto;
  if (!may_fail) {
    scenario.values = Values::kNever;
    TrialRun timed = run_trial(scenario, result_cache);
    if (!timed.may_alter_values || wanted == Values::kNever) return timed;
  }
  scenario.values = wanted;
  return run_trial(scenario, result_cache);
}

// Shortens all streams by the same factor, so that they still overlap as they did.
Scenario shortened(Scenario scenario, const Trials& unchanged) {
  double longest = kExecutionsOfBriefRun;
  for (std::size_t at = 0; at < scenario.workload.size(); ++at)
    longest = std::max(longest, static_cast<double>(unchanged[at].executions + unchanged[at].dropped));
  const auto scaled = [&](auto amount) {
    return std::ceil(static_cast<double>(amount) * kExecutionsOfBriefRun / longest);
  };
  for (StreamSpec& stream : scenario.workload) {
    if (stream.count != kUnknownCount) stream.count = std::llround(scaled(stream.count));
    if (stream.duration) stream.duration = to_duration(scaled(stream.duration->count()));
  }
  scenario.values = Values::kNever;
  return scenario;
}

}  // namespace

bool lacks_cache_time(const DeviceSpec& device) {
  const Latency& latency = device.latency;
  const bool takes_time =
      latency.prepare.mean() + latency.prepare_per_operation > Duration::zero() || latency.prepare_weights;
  const bool caches = device.caching != Caching::kOff && device.feature_level >= FeatureLevel::k3;
  return takes_time && caches && !latency.prepare_from_cache;
}

bool is_within_error(Duration first, const Trial& of_first, Duration second, const Trial& of_second) {
  const auto one = static_cast<double>(first.count());
  const auto other = static_cast<double>(second.count());
  return first != second && !is_clearly_lower(one, of_first.margin(), other, of_second.margin()) &&
         !is_clearly_lower(other, of_second.margin(), one, of_first.margin());
}

TrialRunner::TrialRunner(ScenarioSource source, unsigned threads, std::function<void(std::uint64_t)> progress)
    : source_(std::move(source)),
      threads_(threads),
      progress_(std::move(progress)),
      scenario_(load_experiment(source_, *cache_)) {}

Report TrialRunner::run_unchanged(std::vector<EventReader*> readers) {
  TrialRun run = run_trial(scenario_, result_cache_, Recorder::Detail::kFull, std::move(readers));
  unchanged_ = std::move(run.trials);
  for (const DeviceReport& device : run.report.devices) device_loads_.push_back(device.load);
  return std::move(run.report);
}

// Each variant is loaded only when its turn comes, so that the variants of a large scenario are not all in
// memory at once.
std::vector<Trials> TrialRunner::run_each(std::span<const Overrides> variants,
                                          const std::function<Trials(Scenario)>& run) {
  std::mutex cache_mutex;
  const auto load = [&](const Overrides& overrides) {
    ScenarioSource changed = source_;
    changed.overrides.insert(changed.overrides.end(), overrides.begin(), overrides.end());
    const std::lock_guard lock(cache_mutex);
    return load_experiment(changed, *cache_);
  };
  std::vector<Trials> results(variants.size());
  run_in_order(variants.size(), threads_, [&](std::uint64_t at) -> JobCompletion {
    results[at] = run(load(variants[at]));
    return [this] {
      if (progress_) progress_(++trials_);
      return true;
    };
  });
  return results;
}

std::vector<Trials> TrialRunner::run_briefly(std::span<const Overrides> variants) {
  return run_each(variants,
                  [&](Scenario scenario) { return run_other(shortened(std::move(scenario), unchanged_)); });
}

std::vector<Trials> TrialRunner::run(std::span<const Overrides> variants) {
  const bool may_fail = std::ranges::any_of(unchanged_, [](const Trial& trial) { return trial.failed > 0; });
  return run_each(variants, [&](Scenario scenario) {
    return run_with_values_if_needed(std::move(scenario), may_fail, result_cache_).trials;
  });
}

Trials TrialRunner::run_other(const Scenario& scenario) { return run_trial(scenario, result_cache_).trials; }

}  // namespace nnemu
