#include "emulator/analysis/tune/evaluation.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "emulator/report/recorder.h"
#include "emulator/report/stages.h"
#include "emulator/simulation/devices/timing/phone_temperature.h"
#include "emulator/simulation/world.h"
#include "runtime/core/format.h"

namespace nnemu::tune {
namespace {

// An expectation that fails counts for at least this much, because a bound such as "< 5" fails at a distance
// of 0.
constexpr double kSmallestMiss = 0.01;
// Sums of the same terms in another order may differ in their last bits, which must not decide a tie.
constexpr double kEnergyStepsInJoule = 1e9;

class FactReader final : public EventReader {
 public:
  FactReader(const Scenario& scenario, bool with_placements)
      : scenario_(scenario), with_placements_(with_placements), clients_(clients_of(scenario).size()) {}

  void subscribe(EventSource& events) override {
    events.subscribe<&FactReader::compilation_ended, &FactReader::step_ran, &FactReader::fault_fired,
                     &FactReader::device_incident>(*this);
    if (with_placements_) events.request_placements([](const CompilationEnded&) { return true; });
  }

  std::vector<ClientFacts> take() { return std::move(clients_); }

 private:
  ClientFacts& of(ClientIndex client) {
    return position(client) < clients_.size() ? clients_[position(client)] : nobody_;
  }

  void compilation_ended(const CompilationEnded& event) {
    ClientFacts& facts = of(event.client);
    facts.may_alter_values |= event.translation_may_differ;
    facts.compiled = event.status;
    facts.placement = event.placement;
  }
  void step_ran(const StepRan& event) {
    if (event.alters_values) of(event.origin.client).may_alter_values = true;
  }
  void fault_fired(const FaultFired& event) {
    if (std::holds_alternative<Corrupt>(scenario_.faults[event.fault].effect))
      of(event.origin.client).corrupted = true;
  }
  void device_incident(const DeviceIncident& event) {
    if (event.kind == DeviceIncident::Kind::kStaleCache) of(event.origin.client).met_stale_cache = true;
  }

  const Scenario& scenario_;
  bool with_placements_;
  std::vector<ClientFacts> clients_;
  ClientFacts nobody_;
};

// Returns a number from 0 to 1 that tells the search which of two failing placements is nearer to passing.
double distance_from_bound(const ExpectationReport& expectation, std::uint64_t executions) {
  if (!expectation.actual) return 1;
  const double limit = expectation.bound.limit;
  const double least_scale = expectation.metric < Metric::kSteps ? static_cast<double>(executions) : 0;
  const double scale = std::max({*expectation.actual, limit, least_scale});
  return scale > 0 ? std::abs(*expectation.actual - limit) / scale : 0;
}

void add_streams(const Report& report, Evaluation& evaluation) {
  RunFigures& figures = evaluation.figures;
  for (const StreamReport& stream : report.streams) {
    figures.streams.push_back({stream.name, stream.latency, stream.estimate, stream.fps, stream.dropped});
    figures.latency = saturating_add(Time(figures.latency), stream.latency.mean).time_since_epoch();
    figures.executions += stream.executions;
    figures.dropped += stream.dropped;
    figures.failed += stream.failed + stream.stuck;

    // Work that never succeeds costs nothing, so it would win if the scenario allowed failures.
    if (stream.executions > 0 && stream.ok + stream.wrong == 0)
      evaluation.add_defect(fmt::format("{} gives no result", stream.name));
    if (stream.unknown_cost) {
      evaluation.add_defect(
          fmt::format("{} runs {}, whose cost is unknown", stream.name, *stream.unknown_cost));
      figures.energy_joules.reset();
    }
  }
}

// The costs are in the order of client_reports(), which lists the stages after all the streams.
void add_costs(const Report& report, Evaluation& evaluation) {
  const auto add = [&](const StreamReport& client, const StreamReport& whole) {
    const double runs_for_each_result =
        static_cast<double>(client.latency.samples) /
        static_cast<double>(std::max<std::uint64_t>(whole.latency.samples, 1));
    evaluation.costs.push_back({static_cast<double>(client.latency.mean.count()) * runs_for_each_result,
                                client.energy_joules.value_or(0),
                                {client.estimate, client.latency.p50, client.time.compute}});
  };
  for (const StreamReport& stream : report.streams) add(stream, stream);
  for (const StreamReport& stream : report.streams) {
    for (const StreamReport& stage : stream.stages) add(stage, stream);
  }
}

void add_clients(const ObservedRun& run, Evaluation& evaluation) {
  const auto reports = client_reports(run.report);
  for (std::size_t at = 0; at < reports.size(); ++at) {
    const StreamReport& client = *reports[at];
    const ClientFacts& facts = run.clients[at];
    evaluation.work += client.executions;
    if (facts.corrupted) evaluation.add_defect(fmt::format("a fault corrupts the values of {}", client.name));
    const bool may_have_moved =
        !run.report.faults.empty() || client.fallbacks + client.retries + client.failed > 0;
    evaluation.needs_value_check |= facts.may_alter_values && (facts.met_stale_cache || may_have_moved);
  }
}

void add_expectations(const Report& report, bool assumes_right_values, Evaluation& evaluation) {
  for (ExpectationReport expectation : report.expectations) {
    if (expectation.metric == Metric::kWrong && !expectation.actual && assumes_right_values) {
      expectation.actual = 0;
      expectation.held = expectation.bound.holds_for(0);
    }
    if (expectation.held) continue;
    evaluation.miss += kSmallestMiss + distance_from_bound(expectation, evaluation.figures.executions);
    evaluation.figures.failures.push_back(
        fmt::format("{}: {} {}", expectation.stream, to_string(expectation), describe_actual(expectation)));
  }
  const bool hangs_unjudged =
      !report.passed && std::ranges::all_of(report.expectations, &ExpectationReport::held);
  if (hangs_unjudged) evaluation.add_defect("the run hangs");
}

Duration scaled(Duration duration, double scale) {
  return to_duration(std::ceil(static_cast<double>(duration.count()) * scale));
}

void shorten_stream(StreamSpec& stream, double scale) {
  if (stream.count != kUnknownCount)
    stream.count = static_cast<std::uint64_t>(std::ceil(static_cast<double>(stream.count) * scale));
  if (stream.duration) stream.duration = scaled(*stream.duration, scale);
  stream.start = scaled(stream.start, scale);
  const auto grows_with_the_run = [](const Expectation& expectation) {
    return !expectation.percent &&
           (expectation.metric < Metric::kSteps || expectation.metric == Metric::kTimeToThrottle);
  };
  // A short run cannot tell whether the whole run has exactly some count other than 0.
  std::erase_if(stream.expect, [&](const Expectation& expectation) {
    return grows_with_the_run(expectation) && expectation.bound.comparison == Comparison::kEqual &&
           expectation.bound.limit != 0;
  });
  for (Expectation& expectation : stream.expect) {
    if (grows_with_the_run(expectation)) expectation.bound.limit *= scale;
  }
  for (StreamSpec& stage : stream.stages) shorten_stream(stage, scale);
}

void shorten(Scenario& scenario, double scale) {
  for (StreamSpec& stream : scenario.workload) shorten_stream(stream, scale);
  const auto speed_up = [&](auto& heat) {
    if (heat) heat->time_constant = scaled(heat->time_constant, scale);
  };
  speed_up(scenario.phone.thermal);
  speed_up(scenario.cpu.heat);
  for (DeviceSpec& device : scenario.devices) speed_up(device.heat);
  for (FaultSpec& fault : scenario.faults) {
    for (std::optional<Time>* time : {&fault.trigger.from, &fault.trigger.until}) {
      if (*time) *time = Time(scaled((*time)->time_since_epoch(), scale));
    }
  }
}

}  // namespace

ObservedRun observe(const Scenario& scenario, ResultCache& results, bool with_placements) {
  Recorder recorder(scenario);
  FactReader facts(scenario, with_placements);
  run_scenario(scenario, {.readers = {&recorder, &facts}, .result_cache = &results});
  return {recorder.report(), facts.take()};
}

std::string why_values_are_unfit(const StreamReport& client, const ClientFacts& facts, bool allow_unchecked) {
  if (client.wrong > 0) return "gives wrong values";
  if (facts.may_alter_values && client.verified < client.ok && !allow_unchecked)
    return "may change values that cannot be checked; --allow-unchecked accepts that";
  return {};
}

double Evaluation::figure(Goal goal) const {
  if (goal == Goal::kLatency) return static_cast<double>(figures.latency.count());
  return figures.energy_joules
             ? std::round(*figures.energy_joules * kEnergyStepsInJoule) / kEnergyStepsInJoule
             : std::numeric_limits<double>::infinity();
}

void Evaluation::add_defect(std::string description) {
  ++defects;
  figures.failures.insert(figures.failures.begin() + defects - 1, std::move(description));
}

Evaluation evaluate(const ObservedRun& run, bool assumes_right_values) {
  Evaluation evaluation{.figures = {.energy_joules = run.report.power.energy_joules},
                        .power_is_guessed = run.report.power.is_guessed};
  add_streams(run.report, evaluation);
  add_costs(run.report, evaluation);
  add_clients(run, evaluation);
  add_expectations(run.report, assumes_right_values, evaluation);
  return evaluation;
}

Evaluation run_shortened(Scenario scenario, double scale, ResultCache& results, bool assumes_right_values) {
  shorten(scenario, scale);
  const ObservedRun run = observe(scenario, results);
  Evaluation evaluation = evaluate(run, assumes_right_values);
  // Compiling takes as long as in the whole run, so the energy of waiting for it has to be scaled here.
  Duration compiling{};
  for (const StreamReport& stream : run.report.streams)
    compiling = std::max(compiling, stream.compiling.first);
  if (std::optional<double>& joules = evaluation.figures.energy_joules)
    *joules -= (1 - scale) * idle_power_of(scenario).watts * std::chrono::duration<double>(compiling).count();
  return evaluation;
}

}  // namespace nnemu::tune
