#include "emulator/analysis/explore/search.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "emulator/analysis/explore/cause.h"
#include "emulator/analysis/explore/evidence.h"
#include "emulator/analysis/explore/fault_generator.h"
#include "emulator/analysis/explore/shrinker.h"
#include "emulator/base/parallel.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

constexpr double kChanceOfShuffledTies = 0.5;

struct RunResult {
  std::uint64_t trials = 0;
  std::optional<Failure> failure;
  bool is_evidence = false;
};

// The runs that failed for one cause.
struct Group {
  std::optional<Failure> first;  // It is absent if the failure disappeared on the real clock.
  std::uint64_t first_run = 0;
  std::uint64_t runs = 0;
};

std::optional<Command> command_in(const Settings& settings) {
  if (settings.command.empty()) return std::nullopt;
  return Command{.arguments = settings.command, .time_limit = settings.time_limit};
}

class Search {
 public:
  Search(const ScenarioSource& source, const Settings& settings, const SearchOptions& options)
      : settings_(settings),
        options_(options),
        runner_(source, command_in(settings), options.stop_searching),
        grouping_(runner_.scenario()) {
    for (const Symptom& symptom : runner_.first_trial().symptoms) first_symptoms_.insert(symptom.key());
    if (settings.generation) generator_.emplace(runner_, *settings.generation);
  }

  Exploration explore(Shard shard) {
    const std::string& text = runner_.source().text;
    result_ = {
        .version = NNEMU_VERSION,
        .file = runner_.source().file,
        .folder = runner_.source().folder,
        .digest = fmt::format("{:016x}", static_cast<std::uint64_t>(hash_of(std::as_bytes(std::span(text))))),
        .seed = runner_.scenario().seed,
        .settings = settings_,
        .shard = shard};
    make_runs(shard);
    shrink_groups();
    if (result_.findings.empty() && !has_evidence_ && !result_.interrupted)
      result_.inconclusive = explain_lack_of_evidence(runner_.scenario(), settings_, runner_.first_trial());
    arrange_findings(result_);
    return std::move(result_);
  }

 private:
  // Returns a symptom that the original scenario does not have, or null. Only such a symptom can be due to an
  // added fault.
  const Symptom* find_new_symptom(const Trial& trial) const {
    for (const Symptom& symptom : trial.symptoms) {
      if (!first_symptoms_.contains(symptom.key())) return &symptom;
    }
    return nullptr;
  }

  // Adds faults one at a time. Each is chosen from the calls that the previous trial made.
  Trial add_faults(Variant& variant, std::uint64_t number, RunResult& result) const {
    Random random(runner_.scenario().seed, "explore", std::to_string(number));
    if (random.chance(kChanceOfShuffledTies)) variant.ties = Ties::kShuffled;
    std::optional<Trial> trial;
    do {
      const CallLog& calls = (trial ? *trial : runner_.first_trial()).calls;
      if (std::optional<VariantFault> fault = generator_->generate(variant, calls, random))
        variant.faults.push_back(std::move(*fault));
      trial = runner_.run(variant, options_.stop_searching);
    } while (++result.trials < settings_.generation->max_faults && find_new_symptom(*trial) == nullptr);
    return std::move(*trial);
  }

  RunResult make_run(std::uint64_t number) const {
    RunResult result;
    Failure failure{runner_.as_written()};
    failure.variant.seed += number;
    if (number > 0 && generator_) {
      failure.trial = add_faults(failure.variant, number, result);
    } else {
      failure.trial =
          number == 0 ? runner_.first_trial() : runner_.run(failure.variant, options_.stop_searching);
      result.trials = 1;
    }
    result.is_evidence = is_evidence(runner_.scenario(), settings_, failure.variant, failure.trial);
    if (failure.trial.symptoms.empty()) return result;

    const Symptom* new_symptom = find_new_symptom(failure.trial);
    failure.symptom = new_symptom != nullptr ? *new_symptom : failure.trial.symptoms[0];
    Shrinker shrinker(runner_, settings_, std::move(failure), options_.stop_searching);
    shrinker.isolate();
    return {result.trials + shrinker.trials(), shrinker.failure(), result.is_evidence};
  }

  // A program's own watchdog never fires in virtual time, so a hang is retried once on the real clock.
  // Returns the failure that a phone would show, or nothing if the program recovers.
  std::optional<Failure> confirm(Failure failure) {
    if (failure.symptom.name != kHangsForever || failure.variant.faults.empty()) return failure;
    // Confirming a real hang takes the whole time limit, so the answer is reused for the same kind of call.
    const Call call = failure.variant.faults.back().call;
    if (calls_that_hang_.contains(call)) return failure;
    Failure real{failure.variant};
    real.variant.clock = Clock::kReal;
    real.trial = runner_.run(real.variant, options_.stop_searching);
    if (!real.trial.calls.has_fired(real.variant.faults.size() - 1)) return failure;
    if (real.trial.symptoms.empty()) return std::nullopt;
    real.symptom = real.trial.symptoms[0];
    if (real.symptom.name != kPastTimeLimit) return real;
    calls_that_hang_.insert(call);
    return failure;
  }

  void make_runs(Shard shard) {
    const std::uint64_t total = shard.share_of(settings_.runs);
    const auto work = [&](std::uint64_t index) -> JobCompletion {
      const std::uint64_t number = shard.run_at(index);
      const auto run = std::make_shared<RunResult>(make_run(number));
      return [this, run, number, total, cause = run->failure ? grouping_.key_of(*run->failure) : ""] {
        result_.trials += run->trials;
        report_progress(SearchOptions::Phase::kSearching, ++result_.runs, total);
        has_evidence_ |= run->is_evidence;
        if (!run->failure) return true;
        if (!groups_.contains(cause))
          groups_.emplace(cause, Group{confirm(std::move(*run->failure)), number});
        Group& group = groups_.at(cause);
        ++group.runs;
        return !group.first || !settings_.fail_fast;
      };
    };
    try {
      run_in_order(total, options_.threads, work);
    } catch (const Stopped&) {
      result_.interrupted = true;
    }
  }

  // Returns false if shrinking was interrupted.
  bool shrink(const Failure& failure, Finding& finding) const {
    Shrinker shrinker(runner_, settings_, failure, options_.stop_shrinking);
    bool finished = true;
    try {
      shrinker.minimise();
      const Trial again = runner_.run_from_text(shrinker.failure().variant, options_.stop_shrinking);
      finding.reproduced = again.find(failure.symptom) != nullptr;
    } catch (const Stopped&) {
      finished = false;
    }
    const auto& [variant, trial, symptom] = shrinker.failure();
    finding.symptom = symptom;
    finding.cause = describe_cause(shrinker.failure());
    finding.fault_kinds = fault_kinds_of(shrinker.failure());
    finding.inevitable = is_inevitable(shrinker.failure());
    for (const FaultSpec& fault : variant.faults) finding.faults.push_back(to_yaml(fault));
    finding.seed = variant.seed;
    finding.shuffled = variant.ties == Ties::kShuffled;
    if (!runner_.has_program()) {
      const std::vector<std::uint64_t> counts =
          trial.executions.empty() ? variant.workload.counts_given(runner_.first_trial().executions)
                                   : trial.executions;
      finding.executions = std::reduce(counts.begin(), counts.end());
    }
    finding.output = trial.output;
    finding.scenario = runner_.text_of(variant);
    return finished;
  }

  void shrink_groups() {
    std::vector<Finding>& findings = result_.findings;
    for (const auto& [name, group] : groups_) {
      if (group.first) findings.push_back({.group = name, .runs = group.runs, .first_run = group.first_run});
    }
    report_progress(SearchOptions::Phase::kShrinking, 0, findings.size());
    run_in_order(findings.size(), options_.threads, [&](std::uint64_t at) -> JobCompletion {
      const bool finished = shrink(*groups_.at(findings[at].group).first, findings[at]);
      return [&, at, finished] {
        result_.interrupted |= !finished;
        report_progress(SearchOptions::Phase::kShrinking, at + 1, findings.size());
        return true;
      };
    });
  }

  void report_progress(SearchOptions::Phase phase, std::uint64_t done, std::uint64_t total) const {
    if (options_.progress) options_.progress(phase, done, total);
  }

  const Settings& settings_;
  const SearchOptions& options_;
  const TrialRunner runner_;
  const Grouping grouping_;
  std::set<Symptom::Key> first_symptoms_;  // The symptoms of the scenario as written.
  std::optional<FaultGenerator> generator_;
  std::map<std::string, Group> groups_;
  std::set<Call> calls_that_hang_;
  bool has_evidence_ = false;
  Exploration result_;
};

}  // namespace

Exploration search(const ScenarioSource& source, const Settings& settings, Shard shard,
                   const SearchOptions& options) {
  return Search(source, settings, options).explore(shard);
}

}  // namespace nnemu::explore
