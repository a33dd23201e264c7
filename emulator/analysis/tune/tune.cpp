#include "emulator/analysis/tune/tune.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "emulator/analysis/tune/search.h"
#include "emulator/base/output_file.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/variants.h"
#include "emulator/simulation/devices/values/result_cache.h"
#include "runtime/core/format.h"

namespace nnemu::tune {
namespace {

// Budgets are counted in executions and not in wall time, so that the result is the same on every computer.
constexpr double kExecutionsOfFullRuns = 3e6;
constexpr double kExecutionsOfShortRuns = 2e6;
constexpr double kExecutionsInShortRun = 1'500;
// Compiling an operation takes about as long as simulating this many executions.
constexpr double kExecutionsForOperation = 16;
constexpr double kFewestRuns = 16;
constexpr double kMostRuns = 5'000;
constexpr std::size_t kMostTradeOffsShown = 6;

using Entry = Search::Entry;

// Picks entries that are evenly spaced, including the first and the last.
std::vector<const Entry*> thinned(const std::vector<const Entry*>& entries, std::size_t most) {
  if (entries.size() <= most) return entries;
  std::vector<const Entry*> picked;
  for (std::size_t at = 0; at < most; ++at) picked.push_back(entries[at * (entries.size() - 1) / (most - 1)]);
  return picked;
}

// `values: never` saves time, and does not mean that wrong values are welcome. This therefore returns the
// source with values switched on, if they can be computed.
ScenarioSource with_values_if_possible(const ScenarioSource& source, ModelCache& models) {
  ScenarioSource checked = source;
  checked.overrides.push_back({"values", "auto"});
  try {
    load_scenario(checked, &models);
    return checked;
  } catch (const InputError&) {
    return source;
  }
}

class Tuner {
 public:
  Tuner(ScenarioSource source, ModelCache& models, const Settings& settings)
      : source_(std::move(source)),
        settings_(settings),
        models_(models),
        computes_values_(load_experiment(source_, models_).values != Values::kNever),
        checked_source_(computes_values_ || settings.allow_unchecked
                            ? source_
                            : with_values_if_possible(source_, models_)),
        space_(list_options(checked_source_, settings, models_, results_)) {
    if (space_.decisions.empty()) {
      throw InputError({source_.file}, "no stream or stage runs a model, so there is nothing to place",
                       "Add a stage with 'model', or use nnemu run.");
    }
  }

  Tuning tune() && {
    tuning_.phone = space_.scenario.phone.name;
    tuning_.combinations = space_.count_combinations();
    tuning_.notes = space_.notes;
    search();
    // The timing of a model with loops, branches or open shapes depends on its values.
    if (!confirm()) {
      simulated_values_ = Values::kAuto;
      search();
      confirm();
    }
    tuning_.runs += full_->runs();
    add_choices();
    add_excluded();
    return std::move(tuning_);
  }

 private:
  // A run that passes one of the simulation's limits, such as that on its backlog, only rules its combination
  // out.
  Evaluation simulate(const Combination& combination, double scale) {
    Scenario scenario = space_.scenario_of(combination);
    scenario.values = simulated_values_;
    const bool assumes_right_values = computes_values_ && simulated_values_ == Values::kNever;
    try {
      return scale < 1 ? run_shortened(std::move(scenario), scale, results_, assumes_right_values)
                       : evaluate(observe(scenario, results_), assumes_right_values);
    } catch (const WriteError&) {
      throw;
    } catch (const InputError& error) {
      Evaluation stopped{.miss = std::numeric_limits<double>::infinity()};
      stopped.add_defect(error.problem());
      return stopped;
    }
  }

  Search make_search(double scale) {
    const auto after_run = [this, scale] {
      work_done_ += scale;
      if (settings_.progress && work_planned_ > 0) settings_.progress(work_done_ / work_planned_);
    };
    return {space_, [this, scale](const Combination& combination) { return simulate(combination, scale); },
            settings_.threads, after_run};
  }

  // Returns the fastest and the most frugal option of each model alone, and everything on each device in
  // turn.
  std::vector<Combination> starting_points() const {
    const auto latency = [](const Option& option) { return static_cast<double>(option.latency.count()); };
    std::vector<Combination> starts = {
        space_.cheapest(latency), space_.cheapest([](const Option& option) {
          return option.energy_joules.value_or(std::numeric_limits<double>::max());
        })};
    for (const DeviceSpec& device : space_.scenario.devices) {
      starts.push_back(space_.cheapest([&](const Option& option) {
        const bool is_there = std::ranges::count(option.assignment.devices, device.name) > 0;
        return is_there ? -1 / (1 + latency(option)) : latency(option);
      }));
    }
    return starts;
  }

  Goal choose_goal() const {
    const std::vector<WorkloadClient> clients = clients_of(space_.scenario);
    const bool expects = std::ranges::any_of(
        clients, [](const WorkloadClient& client) { return !client.spec->expect.empty(); });
    return settings_.goal.value_or(expects ? Goal::kEnergy : Goal::kLatency);
  }

  void search() {
    if (full_) tuning_.runs += full_->runs();
    full_.emplace(make_search(1));
    tuning_.goal = choose_goal();
    tuning_.exhaustive = true;
    full_->run({space_.as_written()});
    const Evaluation& as_written = full_->evaluation(space_.as_written());
    if (as_written.figures.executions == 0 && as_written.defects == 0) {
      throw InputError({source_.file}, "no stream has any executions, so there is nothing to measure",
                       "Give one a 'count' or a 'duration' above 0.");
    }
    if (tuning_.combinations == 0) return;

    // A slow placement drops frames, so the fastest one shows better how long a run can be.
    const Combination fastest = starting_points().front();
    full_->run({fastest});
    const auto executions = static_cast<double>(std::max(
        {full_->evaluation(fastest).work, full_->evaluation(space_.as_written()).work, std::uint64_t{1}}));
    double compiling = 0;
    for (const Decision& decision : space_.decisions) {
      const std::size_t operations = decision.options.front().spec.model->model->operations.size();
      compiling += kExecutionsForOperation * static_cast<double>(operations);
    }
    const auto runs_within = [&](double budget, double scale) {
      return static_cast<std::size_t>(
          std::clamp(budget / (executions * scale + compiling), kFewestRuns, kMostRuns));
    };
    const std::size_t budget = settings_.runs.value_or(runs_within(kExecutionsOfFullRuns, 1));
    tuning_.exhaustive = tuning_.combinations <= static_cast<double>(budget);
    work_done_ = 0;
    work_planned_ = std::min(tuning_.combinations, static_cast<double>(budget));
    if (tuning_.exhaustive) return full_->run(space_.all_combinations());

    const double scale = kExecutionsInShortRun / executions;
    const bool short_runs_save_time = 2 * (kExecutionsInShortRun + compiling) < executions + compiling;
    if (!short_runs_save_time) return search_locally(*full_, budget);
    const std::size_t short_budget = std::max(budget, runs_within(kExecutionsOfShortRuns, scale));
    work_planned_ += scale * std::min(tuning_.combinations, static_cast<double>(short_budget));
    search_after_rehearsal(scale, short_budget, budget);
  }

  // A quarter of the budget goes to the other figure, so that there is a trade-off to show.
  void search_locally(Search& search, std::size_t budget) const {
    search.run(starting_points());
    search.improve(tuning_.goal == Goal::kEnergy ? Goal::kLatency : Goal::kEnergy, budget / 4);
    use_up(search, budget);
  }

  void use_up(Search& search, std::size_t budget, const Search* rehearsal = nullptr) const {
    search.improve(tuning_.goal, budget - std::min(budget, search.runs()), rehearsal);
    // If nothing has passed, a default budget is doubled, unless nothing passed in the short runs either.
    const bool may_pass = rehearsal == nullptr || !rehearsal->pareto_front().empty();
    if (!settings_.runs && may_pass && search.pareto_front().empty())
      search.improve(tuning_.goal, budget, rehearsal);
  }

  // Many short runs find the combinations that are worth a full run.
  void search_after_rehearsal(double scale, std::size_t short_budget, std::size_t budget) {
    Search rehearsal = make_search(scale);
    if (tuning_.combinations <= static_cast<double>(short_budget)) {
      rehearsal.run(space_.all_combinations());
    } else {
      search_locally(rehearsal, short_budget);
    }
    tuning_.short_runs += rehearsal.runs();
    std::vector<const Entry*> promising = rehearsal.ranked(tuning_.goal);
    promising.resize(std::min(promising.size(), (budget + 2) / 3));
    if (budget >= 2 * kMostTradeOffsShown) {
      for (const Entry* entry : thinned(rehearsal.pareto_front(), kMostTradeOffsShown))
        promising.push_back(entry);
    }
    std::vector<Combination> combinations;
    for (const Entry* entry : promising) combinations.push_back(entry->first);
    full_->run(combinations);
    use_up(*full_, budget, &rehearsal);
  }

  ScenarioSource with_choice(ScenarioSource source, const Combination& combination) const {
    for (Override& change : space_.overrides_of(combination)) source.overrides.push_back(std::move(change));
    return source;
  }

  ObservedRun run_source(ScenarioSource source) {
    Scenario scenario = load_experiment(source, models_);
    if (scenario.values == Values::kAlways) scenario.values = Values::kAuto;
    return observe(scenario, results_);
  }

  void judge_values(const ObservedRun& run, const Combination& combination, Evaluation& evaluation) const {
    const auto reports = client_reports(run.report);
    for (std::size_t at = 0; at < space_.decisions.size(); ++at) {
      const std::size_t client = space_.decisions[at].client;
      const Option& option = space_.option(combination, at);
      const std::string reason =
          why_values_are_unfit(*reports[client], run.clients[client],
                               settings_.allow_unchecked || !option.spec.model->has_values());
      if (!reason.empty()) evaluation.add_defect(fmt::format("{} {}", option.assignment.stream, reason));
    }
    evaluation.needs_value_check = false;
  }

  // Returns false if the check rules the combination out.
  bool check_values(const Combination& combination) {
    Evaluation& evaluation = full_->evaluation(combination);
    if (!evaluation.needs_value_check || evaluation.defects > 0) return true;
    judge_values(run_source(with_choice(checked_source_, combination)), combination, evaluation);
    return evaluation.defects == 0;
  }

  // Runs the best combination from the text that will be written, and goes on to the next if it fails there.
  // Returns false if the search has to be repeated with values.
  bool confirm() {
    tuning_.scenario.clear();
    for (std::set<const Entry*> confirmed;;) {
      const std::vector<const Entry*> entries = shown();
      if (!std::ranges::all_of(entries, [&](const Entry* entry) { return check_values(entry->first); }))
        continue;
      if (entries.empty() || !entries.front()->second.passes()) return true;
      const Combination& best = entries.front()->first;
      const std::string text = to_yaml(with_choice(source_, best), settings_.folder);
      if (!confirmed.insert(entries.front()).second) {
        tuning_.scenario = text;
        return true;
      }
      const ObservedRun run =
          run_source({.text = text, .file = source_.file, .folder = settings_.folder, .has_lines = false});
      Evaluation actual = evaluate(run, false);
      Evaluation& simulated = full_->evaluation(best);
      const bool timing_differs =
          actual.figures.latency != simulated.figures.latency || actual.miss != simulated.miss;
      if (computes_values_) judge_values(run, best, actual);
      if (computes_values_ && simulated_values_ == Values::kNever && timing_differs && actual.defects == 0)
        return false;
      actual.needs_value_check = false;
      simulated = std::move(actual);
    }
  }

  // Returns the best combination, the trade-off between latency and energy, and the combination that comes
  // nearest to passing among those that beat the best one's figure.
  std::vector<const Entry*> shown() const {
    const std::vector<const Entry*> ranked = full_->ranked(tuning_.goal);
    if (ranked.empty()) return {};
    const Entry* best = ranked.front();
    std::vector<const Entry*> entries = thinned(full_->pareto_front(), kMostTradeOffsShown);
    if (tuning_.goal == Goal::kEnergy) std::ranges::reverse(entries);
    std::erase(entries, best);
    entries.insert(entries.begin(), best);
    const auto near_miss = std::ranges::find_if(ranked, [&](const Entry* entry) {
      return entry->second.defects == 0 &&
             entry->second.figure(tuning_.goal) < best->second.figure(tuning_.goal);
    });
    if (best->second.passes() && near_miss != ranked.end()) entries.push_back(*near_miss);
    return entries;
  }

  // Models that are placed alike in both combinations share their error, so only the others can change the
  // order.
  bool is_within_error(const Entry& best, const Entry& other) const {
    const Goal goal = tuning_.goal;
    const double lead = other.second.figure(goal) - best.second.figure(goal);
    if (!best.second.passes() || !other.second.passes() || !(lead > 0)) return false;
    double error = 0;
    for (std::size_t at = 0; at < space_.decisions.size(); ++at) {
      if (best.first[at] == other.first[at]) continue;
      const ClientCost& in_best = best.second.costs[space_.decisions[at].client];
      const ClientCost& in_other = other.second.costs[space_.decisions[at].client];
      error += in_best.figure(goal) * (in_best.margin.high - 1) +
               in_other.figure(goal) * (1 - in_other.margin.low);
    }
    return lead <= error;
  }

  void add_choice(const Entry& entry, const Entry* best) {
    const auto& [combination, evaluation] = entry;
    Choice choice{.chosen = &entry == best && evaluation.passes(),
                  .as_written = combination == space_.as_written(),
                  .figures = evaluation.figures,
                  .overrides = space_.overrides_of(combination)};
    for (std::size_t at = 0; at < space_.decisions.size(); ++at) {
      const Option& option = space_.option(combination, at);
      choice.assignments.push_back(option.assignment);
      if (!option.is_usable() && evaluation.defects == 0)
        choice.figures.failures.push_back(fmt::format("{} {}", option.assignment.stream, option.problem));
    }
    choice.within_error = best != nullptr && choice.passed() && is_within_error(*best, entry);
    tuning_.choices.push_back(std::move(choice));
  }

  void add_choices() {
    const std::vector<const Entry*> entries = shown();
    const Entry* best = entries.empty() ? nullptr : entries.front();
    if (tuning_.goal == Goal::kEnergy && best != nullptr && !best->second.figures.energy_joules) {
      // The ranking has already fallen back on latency, because every energy is equally unknown.
      tuning_.goal = Goal::kLatency;
      tuning_.notes.emplace_back(
          "The energy is not known, so the latency decided. Give each device, and the CPU, a `power`.");
    }
    for (const Entry* entry : entries) add_choice(*entry, best);
    if (std::ranges::none_of(tuning_.choices, &Choice::as_written)) {
      check_values(space_.as_written());
      add_choice(full_->entry(space_.as_written()), best);
    }
    if (tuning_.passed()) add_notes(*best);
  }

  void add_notes(const Entry& best) {
    std::vector<std::string>& notes = tuning_.notes;
    std::uint64_t without_energy = 0;
    std::uint64_t close = 0;
    std::vector<const Entry*> ruled_out;
    for (const Entry* other : full_->ranked(tuning_.goal)) {
      if (other->second.passes() && !other->second.figures.energy_joules) ++without_energy;
      if (is_within_error(best, *other)) ++close;
      if (other->second.defects > 0) ruled_out.push_back(other);
    }
    if (!ruled_out.empty()) {
      notes.push_back(fmt::format("The search ruled out {}. In one, {}.",
                                  count_of(ruled_out.size(), "placement"),
                                  ruled_out.front()->second.figures.failures.front()));
    }
    if (tuning_.goal == Goal::kEnergy && without_energy > 0) {
      notes.push_back(fmt::format("The energy of {} is not known, because a device has no `power`.",
                                  count_of(without_energy, "other placement")));
    }
    if (close > 0) {
      notes.push_back(
          fmt::format("The lead over {} is within the error of the estimates, so measure on a real phone.",
                      count_of(close, "other placement")));
    }
    if (tuning_.goal == Goal::kEnergy && best.second.power_is_guessed)
      notes.emplace_back("The phone's power rests on guesses, and so does the energy.");
    if (const std::uint64_t dropped = best.second.figures.dropped; dropped > 0) {
      notes.push_back(
          fmt::format("The chosen placement drops {}. To limit that, bound `dropped` or `fps` in `expect`.",
                      count_of(dropped, "frame")));
    }
    if (const RunFigures& figures = best.second.figures; figures.failed > 0) {
      notes.push_back(fmt::format("The chosen placement gives no result in {} of {}, which `expect` allows.",
                                  with_commas(figures.failed), count_of(figures.executions, "execution")));
    }
    std::vector<std::string> unchecked;
    for (const Assignment& assignment : tuning_.choices.front().assignments) {
      if (!assignment.values_checked) unchecked.push_back(assignment.stream);
    }
    if (!unchecked.empty()) {
      notes.push_back(
          fmt::format("The values of {} may change, and were NOT checked. Test their accuracy yourself.",
                      joined(unchecked, " and ")));
    }
  }

  // A list of devices that cannot run the model is no surprise, unless nothing else can either.
  void add_excluded() {
    for (const Decision& decision : space_.decisions) {
      const bool has_none = std::ranges::none_of(decision.options, &Option::is_usable);
      for (const Option& option : decision.options) {
        if (!option.is_usable() && (has_none || !option.assignment.devices.empty()))
          tuning_.excluded.push_back({option.assignment, option.problem});
      }
    }
  }

  ScenarioSource source_;
  const Settings& settings_;
  ModelCache& models_;
  ResultCache results_;
  bool computes_values_;
  ScenarioSource checked_source_;
  Space space_;
  Values simulated_values_ = Values::kNever;
  std::optional<Search> full_;  // It holds the runs of the whole scenario.
  // These two are counted in full runs.
  double work_done_ = 0;
  double work_planned_ = 0;
  Tuning tuning_;
};

}  // namespace

Names<Goal> names_of(Goal) {
  static constexpr Named<Goal> kNames[] = {{Goal::kEnergy, "energy"}, {Goal::kLatency, "latency"}};
  return kNames;
}

Tuning find_best(const ScenarioSource& source, ModelCache& models, const Settings& settings) {
  return Tuner(source, models, settings).tune();
}

}  // namespace nnemu::tune
