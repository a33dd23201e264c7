#include "emulator/analysis/compare/compare.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "emulator/analysis/compare/comparison.h"
#include "emulator/base/parallel.h"
#include "emulator/base/text.h"
#include "emulator/report/recorder.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/devices/values/result_cache.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// If one variant gets the phone CPU because of its profile, all variants get it, so that the choice of CPU
// does not decide the comparison. Scenario files that are compared keep their own CPUs.
void share_the_phone_cpu(const Grid& grid, std::vector<Scenario>& scenarios, ModelCache& cache) {
  const bool compares_files = !grid.draws_by_position && std::ranges::count(grid.axes, "scenario") > 0;
  if (compares_files || std::ranges::count(scenarios, CpuOrigin::kPhone, &Scenario::cpu_origin) == 0) return;
  for (std::size_t at = 0; at < scenarios.size(); ++at) {
    if (scenarios[at].cpu_origin != CpuOrigin::kGeneric) continue;
    ScenarioSource source = grid.variants[at].source;
    source.overrides.push_back({"cpu.profile", std::string(kPhoneCpuProfile)});
    scenarios[at] = load_experiment(source, cache);
  }
}

std::string describe_cpus(const std::vector<Scenario>& scenarios) {
  std::vector<std::string> cpus;
  for (const Scenario& scenario : scenarios) {
    std::string cpu = describe_cpu(scenario);
    if (std::ranges::count(cpus, cpu) == 0) cpus.push_back(std::move(cpu));
  }
  return fmt::format(fmt::runtime(cpus.size() == 1 ? "The CPU is {}." : "The CPUs differ between rows: {}."),
                     joined(cpus, " and "));
}

// Loads all variants before running any, so that an error in the last one is reported immediately.
std::vector<Scenario> load_variants(const Grid& grid) {
  const std::shared_ptr<ModelCache> cache = make_model_cache();
  std::vector<Scenario> scenarios;
  for (const Variant& variant : grid.variants) {
    ScenarioSource source = variant.source;
    scenarios.push_back(load_experiment(source, *cache));
  }
  share_the_phone_cpu(grid, scenarios, *cache);
  return scenarios;
}

using Renaming = std::map<std::string, std::string>;

void apply_renaming(const Renaming& renaming, std::string& name) {
  if (const auto found = renaming.find(name); found != renaming.end()) name = found->second;
}

void apply_renaming(const Renaming& renaming, std::vector<DelegateSpec>& delegates) {
  for (DelegateSpec& delegate : delegates)
    apply_renaming(renaming, delegate.is_nnapi() ? delegate.accelerator : delegate.device);
}

void apply_renaming(const Renaming& renaming, StreamSpec& stream) {
  for (StreamSpec& stage : stream.stages) apply_renaming(renaming, stage);
  for (std::string& name : stream.devices) apply_renaming(renaming, name);
  apply_renaming(renaming, stream.delegates);
  if (stream.on_error.delegates) apply_renaming(renaming, *stream.on_error.delegates);
  if (!stream.on_error.devices) return;
  for (std::string& name : *stream.on_error.devices) apply_renaming(renaming, name);
}

// Renames the devices after their positions, and returns the mapping back to their original names.
Renaming name_devices_by_position(Scenario& scenario) {
  Renaming there;
  Renaming back;
  for (DeviceSpec& device : scenario.devices) {
    const std::string name = there.empty() ? "device" : fmt::format("device{}", there.size() + 1);
    there[device.name] = name;
    back[name] = std::exchange(device.name, name);
  }
  for (FaultSpec& fault : scenario.faults) apply_renaming(there, fault.device);
  for (StreamSpec& stream : scenario.workload) apply_renaming(there, stream);
  return back;
}

// Returns only the parts of the report that a comparison shows, because thousands of reports may wait in
// memory behind a slow run.
Report run_variant(Scenario scenario, bool draws_by_position, ResultCache& result_cache) {
  const Renaming back = draws_by_position ? name_devices_by_position(scenario) : Renaming();
  Report report = record_run(scenario, &result_cache);
  for (DeviceReport& device : report.devices) apply_renaming(back, device.name);
  for (StreamReport* client : client_reports(report)) {
    StreamReport& stream = *client;
    stream.frame_rate = {};
    if (stream.bottleneck) apply_renaming(back, stream.bottleneck->device);
    for (StepReport& step : stream.plan) apply_renaming(back, step.device);
    for (Caveat& caveat : stream.caveats) apply_renaming(back, caveat.device);
    for (PartitionReport& partition : stream.partitions) apply_renaming(back, partition.delegate);
  }
  if (has_unknown_cost(report)) report.power = {};
  if (report.power.thermal) report.power.thermal->history = {};
  return {.streams = std::move(report.streams),
          .devices = std::move(report.devices),
          .expectations = std::move(report.expectations),
          .power = std::move(report.power)};
}

void note_devices_without_power(const Report& report, std::set<std::string>& names) {
  for (const DeviceReport& device : report.devices) {
    if (!device.totals.energy_joules && device.steps > 0) names.insert(device.name);
  }
}

std::optional<double> score_of(const StreamReport& stream, Criterion criterion) {
  if (criterion == Criterion::kFailed) return static_cast<double>(stream.failed + stream.stuck);
  if (criterion == Criterion::kStreamEnergy) return stream.energy_joules;
  return measure(stream, *find_by_name<Metric>(name_of(criterion)));
}

double bad_share_of(const Report& report) {
  double executions = 0;
  double good = 0;
  for (const StreamReport& stream : report.streams) {
    executions += static_cast<double>(stream.executions - stream.dropped);
    good += static_cast<double>(stream.ok);
  }
  return executions > 0 ? (executions - good) / executions : 0;
}

void add_rows(const Variant& variant, const Report& report, std::vector<ComparisonRow>& rows) {
  std::map<std::string, std::vector<ExpectationReport>> expectations;
  for (const ExpectationReport& expectation : report.expectations)
    expectations[expectation.stream].push_back(expectation);
  const double bad_share = bad_share_of(report);
  for (const StreamReport& stream : report.streams) {
    // A pipeline's row fails if one of its stages does.
    for (const StreamReport& stage : stream.stages)
      std::ranges::move(expectations[stream.name + '/' + stage.name],
                        std::back_inserter(expectations[stream.name]));
    ComparisonRow row{.labels = variant.labels,
                      .stream = stream,
                      .passed = std::ranges::all_of(expectations[stream.name], &ExpectationReport::held),
                      .bad_share_of_run = bad_share};
    row.expectations = std::move(expectations[stream.name]);
    row.power = report.power;
    for (const auto& [criterion, name] : names_of(Criterion()))
      row.scores.push_back(
          {criterion == Criterion::kEnergy ? report.power.energy_joules : score_of(stream, criterion)});
    rows.push_back(std::move(row));
  }
}

}  // namespace

ComparisonReport compare(const Grid& grid, const CompareOptions& options) {
  std::vector<Scenario> scenarios = load_variants(grid);
  ComparisonReport comparison{.axes = grid.axes};
  if (std::ranges::none_of(grid.varied,
                           [](const std::string& key) { return equal_ignoring_case(key, "seed"); })) {
    comparison.seed = scenarios.front().seed;
    for (Scenario& scenario : scenarios) scenario.seed = *comparison.seed;
  }

  ResultCache result_cache;
  std::set<std::string> without_power;
  run_in_order(scenarios.size(), options.threads, [&](std::uint64_t at) -> JobCompletion {
    return [&, at, report = run_variant(scenarios[at], grid.draws_by_position, result_cache)] {
      note_devices_without_power(report, without_power);
      add_rows(grid.variants[at], report, comparison.rows);
      if (options.progress) options.progress(at + 1);
      return true;
    };
  });
  rank_rows(comparison, comparison.rows.size() == scenarios.size());

  if (!comparison.has_axis(kPhoneAxis)) comparison.notes.push_back(describe_cpus(scenarios));
  if (comparison.has_axis(kUnitAxis)) {
    comparison.notes.emplace_back(
        "Start-up is the time to compile, without and with a cache. Energy is that of one execution.");
  }
  const auto rests_on_guess = [](const ComparisonRow& row) { return row.power.is_guessed; };
  if (comparison.has_axis(kPhoneAxis) && std::ranges::any_of(comparison.rows, rests_on_guess)) {
    comparison.notes.emplace_back(
        "The basis is that of the latency. The other figures rest on guesses: see `nnemu list --phone "
        "NAME`.");
  }
  if (!without_power.empty()) {
    comparison.notes.push_back(
        fmt::format("Energy is omitted for runs that used a device with no `power` key: {}.",
                    joined({without_power.begin(), without_power.end()})));
  }
  if (const auto timing_only = std::ranges::count(scenarios, Values::kNever, &Scenario::values);
      timing_only > 0) {
    comparison.notes.emplace_back(timing_only == std::ssize(scenarios)
                                      ? "Timing only: no values were computed or checked."
                                      : "Rows with no figure for `wrong` ran without computing values.");
  }
  return comparison;
}

}  // namespace nnemu
