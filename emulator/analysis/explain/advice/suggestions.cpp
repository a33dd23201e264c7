#include <algorithm>
#include <map>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/analysis/explain/trials.h"
#include "emulator/base/text.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using Goal = Suggestion::Goal;
using Kind = Suggestion::Kind;

// The first three are shares of the value before the change. A gain below kLeastGain may be random variation.
constexpr double kLeastGain = 0.02;
constexpr double kLargeGain = 0.1;
constexpr double kHarmToOthers = 0.1;
// A change may lower the share of executions that return a result by at most this much.
constexpr double kMaxResultsLost = 0.1;

bool chooses_devices(const Suggestion& change) {
  return change.kind == Kind::kDevices || change.kind == Kind::kDelegates;
}

// Returns how many changes of this kind go on from the brief runs to full ones.
std::ptrdiff_t shortlist_size(const Suggestion& change) {
  if (chooses_devices(change)) return 3;
  return change.kind == Kind::kSupport && !change.speculative ? 2 : 1;
}

bool is_automatic_selection(const Suggestion& change) {
  return change.kind == Kind::kDevices && change.overrides[0].value == "[]";
}

bool gains(Duration before, Duration after, double share = kLeastGain) {
  return after < before && after <= before * (1 - share);
}

// A failed execution ends early, so a change that causes failures could otherwise look like a gain.
bool keeps_results(const Trial& before, const Trial& after) {
  const auto succeeded = [](const Trial& trial) {
    return 1 - static_cast<double>(trial.failed) / static_cast<double>(trial.executions);
  };
  return after.has_results() && succeeded(after) >= succeeded(before) - kMaxResultsLost;
}

// Returns true if most executions failed or were wrong before, and no longer are.
bool fixes_results(const Trial& before, const Trial& after) {
  const auto mostly_bad = [](const Trial& trial) {
    return 2 * (trial.failed + trial.wrong) > trial.executions;
  };
  return before.mostly_fails() ? !after.mostly_fails() : mostly_bad(before) && !mostly_bad(after);
}

class SuggestionSearch {
 public:
  SuggestionSearch(TrialRunner& runner, const ExplainedStream& explained)
      : runner_(runner),
        explained_(explained),
        scored_(explained.client().stream),
        current_(runner.unchanged()[scored_]) {}

  void run(StreamExplanation& stream) {
    const std::vector<Suggestion> candidates = latency_changes();

    std::vector<Suggestion> tried = {use_the_cpu_alone(explained_)};
    std::ranges::move(shortlist(candidates), std::back_inserter(tried));
    if (auto caching = use_cache(explained_, current_.executions)) tried.push_back(std::move(*caching));
    if (auto fastest = use_fastest(explained_)) tried.push_back(std::move(*fastest));
    stream.cpu_alone = measure(tried).front()[explained_.position];

    const Trial on_the_cpu = tried.front().trial;
    const auto is_the_cpu_again = [&](const Suggestion& change) {
      return chooses_devices(change) && !is_automatic_selection(change) &&
             change.after == on_the_cpu.latency.mean;
    };
    tried.erase(std::remove_if(tried.begin() + 1, tried.end(), is_the_cpu_again), tried.end());
    score_by_first_result(tried.front());
    for (Suggestion& change : tried) {
      if (change.kind == Kind::kFastest) {
        if (!current_.unknown_cost && !change.trial.unknown_cost) stream.headroom = std::move(change);
      } else if (helps(change, current_)) {
        stream.suggestions.push_back(std::move(change));
      }
    }
    rank(stream.suggestions);
    drop_slower_device_lists(stream.suggestions);
    drop_needless_support(stream.suggestions);
    add_together(stream.suggestions);
    note_unhelpful_changes(candidates, on_the_cpu, stream);
  }

 private:
  static std::vector<Overrides> overrides_of(const std::vector<Suggestion>& changes) {
    std::vector<Overrides> variants;
    variants.reserve(changes.size() + 1);
    for (const Suggestion& change : changes) variants.push_back(change.overrides);
    return variants;
  }

  static void score(Suggestion& change, const Trial& before, const Trial& after) {
    change.trial = after;
    if (change.goal == Goal::kNextStartUp) {
      change.before = before.next_start_up.value_or(before.start_up);
      change.after = after.next_start_up.value_or(change.before);
      return;
    }
    change.goal = fixes_results(before, after) ? Goal::kResults : Goal::kMeanLatency;
    change.before = before.latency.mean;
    change.after = after.latency.mean;
    change.within_error =
        change.goal == Goal::kMeanLatency && is_within_error(change.before, before, change.after, after);
  }

  static bool helps(const Suggestion& change, const Trial& before) {
    if (change.goal == Goal::kMeanLatency && (before.unknown_cost || change.trial.unknown_cost)) return false;
    return change.goal == Goal::kResults || (!before.mostly_fails() && keeps_results(before, change.trial) &&
                                             gains(change.before, change.after));
  }

  std::vector<Suggestion> latency_changes() const {
    std::vector<Suggestion> changes =
        explained_.calls_framework() ? delegate_lists(explained_) : device_lists(explained_);
    std::ranges::move(partition_limit_changes(explained_), std::back_inserter(changes));
    std::ranges::move(support_changes(explained_), std::back_inserter(changes));
    if (auto relaxing = relax_to_float16(explained_)) changes.push_back(std::move(*relaxing));
    if (auto burst = use_burst(explained_)) changes.push_back(std::move(*burst));
    return changes;
  }

  // Returns the few changes of each kind that do best in brief runs.
  std::vector<Suggestion> shortlist(std::vector<Suggestion> changes) {
    std::vector<Overrides> variants = overrides_of(changes);
    // The last variant has no overrides. It gives the baseline for the brief runs.
    variants.emplace_back();
    const std::vector<Trials> brief_runs = runner_.run_briefly(variants);
    // A brief run may end before the point where the stream starts to fail.
    const Trial& before = current_.mostly_fails() ? current_ : brief_runs.back()[scored_];
    for (std::size_t at = 0; at < changes.size(); ++at) score(changes[at], before, brief_runs[at][scored_]);
    std::erase_if(changes, [&](const Suggestion& change) { return !helps(change, before); });
    std::ranges::stable_sort(changes, {}, &Suggestion::after);

    std::vector<Suggestion> best;
    for (Suggestion& change : changes) {
      const auto is_same_kind = [&](const Suggestion& kept) {
        return kept.kind == change.kind && kept.speculative == change.speculative;
      };
      const auto ties = [&](const Suggestion& kept) {
        return is_same_kind(kept) && kept.after == change.after;
      };
      if (is_automatic_selection(change) ||
          (std::ranges::count_if(best, is_same_kind) < shortlist_size(change) &&
           std::ranges::none_of(best, ties)))
        best.push_back(std::move(change));
    }
    return best;
  }

  std::vector<Trials> measure(std::vector<Suggestion>& changes) {
    std::vector<Trials> runs = runner_.run(overrides_of(changes));
    for (std::size_t at = 0; at < changes.size(); ++at) {
      score(changes[at], current_, runs[at][scored_]);
      changes[at].caution = cautions(changes[at], runs[at]);
    }
    return runs;
  }

  std::string cautions(const Suggestion& change, const Trials& trials) const {
    std::vector<std::string> drawbacks;
    if (!change.caution.empty()) drawbacks.push_back(change.caution);
    const Trial& after = change.trial;
    if (after.wrong > current_.wrong) {
      drawbacks.push_back(fmt::format("{} of {} results are then wrong", with_commas(after.wrong),
                                      with_commas(after.executions)));
    } else if (change.kind == Kind::kRelaxed && explained_.scenario.values == Values::kNever) {
      drawbacks.emplace_back("values may then be wrong, and were not checked");
    }
    if (after.failed > current_.failed)
      drawbacks.push_back(fmt::format("{} of {} executions then fail", with_commas(after.failed),
                                      with_commas(after.executions)));
    if (change.kind != Kind::kCache) {
      if (after.late > current_.late && change.goal != Goal::kResults)
        drawbacks.push_back(fmt::format("{} of {} executions are then late", with_commas(after.late),
                                        with_commas(after.executions)));
      if (after.dropped > current_.dropped)
        drawbacks.push_back(fmt::format("{} {} then dropped", count_of(after.dropped, "frame"),
                                        after.dropped == 1 ? "is" : "are"));
      if (auto harm = harm_to_others(trials)) drawbacks.push_back(std::move(*harm));
    }
    return joined(drawbacks, ", and ");
  }

  std::optional<std::string> harm_to_others(const Trials& trials) const {
    for (std::size_t at = 0; at < explained_.scenario.workload.size(); ++at) {
      if (at == scored_) continue;
      const Trial& before = runner_.unchanged()[at];
      const std::string& name = explained_.scenario.workload[at].name;
      if (trials[at].failed + trials[at].wrong > before.failed + before.wrong)
        return fmt::format("{} then has fewer good results", name);
      if (!before.unknown_cost && !trials[at].unknown_cost &&
          gains(trials[at].latency.mean, before.latency.mean, kHarmToOthers)) {
        return fmt::format("{} then slows down from {} to {}", name, to_string(before.latency.mean),
                           to_string(trials[at].latency.mean));
      }
    }
    return std::nullopt;
  }

  // The CPU may be slower for each execution and still finish the whole stream sooner, because it compiles
  // faster. The suggestion is then scored by the time to the first result.
  void score_by_first_result(Suggestion& cpu_alone) const {
    const Trial& cpu = cpu_alone.trial;
    const auto whole_run = [](const Trial& trial) {
      return trial.start_up + trial.working_time() * static_cast<double>(trial.executions);
    };
    const StreamSpec& whole = explained_.whole();
    // Periodic requests queue up during a late compilation, so avoiding it is a gain in mean latency.
    if ((whole.every || whole.arrivals || whole.after) && helps(cpu_alone, current_)) return;
    if (cpu_alone.goal == Goal::kResults || current_.mostly_fails() || !cpu.first_result ||
        !gains(cpu.working_time(), current_.working_time()) || whole_run(cpu) >= whole_run(current_)) {
      return;
    }
    cpu_alone.goal = Goal::kFirstResult;
    cpu_alone.within_error = false;
    cpu_alone.before = *current_.first_result;
    cpu_alone.after = *cpu.first_result;
    cpu_alone.caution = fmt::format("each execution then takes {}{}{}", to_string(cpu.working_time()),
                                    cpu_alone.caution.empty() ? "" : ", and ", cpu_alone.caution);
  }

  bool worsens_results(const Suggestion& change) const {
    return change.trial.wrong > current_.wrong || change.trial.failed > current_.failed;
  }

  // Gains in latency and in start-up time cannot be compared. Start-up ranks first only if it takes longer
  // than all the executions together, and no change makes those much faster.
  void rank(std::vector<Suggestion>& changes) const {
    const bool start_matters_most =
        current_.start_up > current_.working_time() * static_cast<double>(current_.executions) &&
        std::ranges::none_of(changes, [&](const Suggestion& change) {
          return change.goal == Goal::kMeanLatency && !worsens_results(change) && !change.speculative &&
                 gains(change.before, change.after, kLargeGain);
        });
    std::ranges::stable_sort(changes, {}, [&](const Suggestion& change) {
      // The order is: changes that keep the results, those that are not speculative, those that fix results,
      // those for the time that matters most, start-up changes without a caution, and then the largest gain.
      const bool is_about_starting = change.goal >= Goal::kFirstResult;
      return std::tuple(worsens_results(change), change.speculative, change.goal != Goal::kResults,
                        is_about_starting != start_matters_most, is_about_starting && !change.caution.empty(),
                        -change.gain());
    });
  }

  // Keeps the best list for each goal, and any faster list that ranks lower because it worsens results.
  void drop_slower_device_lists(std::vector<Suggestion>& ranked) const {
    std::map<Goal, Duration> best;
    std::vector<Suggestion> kept;
    for (Suggestion& change : ranked) {
      if (chooses_devices(change)) {
        const auto [entry, is_first] = best.try_emplace(change.goal, change.after);
        const bool is_the_usual_fix = change.goal == Goal::kResults && is_automatic_selection(change);
        if (!is_first && !is_the_usual_fix && !gains(entry->second, change.after)) continue;
        entry->second = std::min(entry->second, change.after);
      }
      kept.push_back(std::move(change));
    }
    ranked = std::move(kept);
  }

  // Adding all of a device's missing support is suggested only if it beats adding a single part.
  void drop_needless_support(std::vector<Suggestion>& ranked) const {
    Duration best_alone = Duration::max();
    for (const Suggestion& change : ranked) {
      if (change.kind == Kind::kSupport && !worsens_results(change))
        best_alone = std::min(best_alone, change.after);
    }
    std::erase_if(ranked, [&](const Suggestion& change) {
      return change.kind == Kind::kAllSupport && !gains(best_alone, change.after);
    });
  }

  // Tries all the helpful changes that the application can make by itself, at the same time.
  void add_together(std::vector<Suggestion>& ranked) {
    std::vector<Suggestion> together = {{.kind = Kind::kTogether}};
    std::vector<std::string> parts;
    Duration best = Duration::max();
    for (const Suggestion& change : ranked) {
      if (change.kind == Kind::kSupport || change.kind == Kind::kAllSupport ||
          change.goal != Goal::kMeanLatency || worsens_results(change))
        continue;
      // A list of delegates and a partition limit both set `delegates`, so only the better one is used.
      if (std::ranges::count(together[0].overrides, change.overrides[0].key, &Override::key) > 0) continue;
      std::string& words = parts.emplace_back(change.change);
      if (parts.size() > 1) words[0] = to_lower(words)[0];
      std::ranges::copy(change.overrides, std::back_inserter(together[0].overrides));
      best = std::min(best, change.after);
    }
    if (parts.size() < 2) return;
    together[0].change = joined(parts, ", and ");
    measure(together);
    if (!helps(together[0], current_) || !gains(best, together[0].after)) return;
    ranked.push_back(std::move(together[0]));
    rank(ranked);
  }

  // Adds a note that lists the kinds of change that were tried, but gave no suggestion for results or mean
  // latency.
  void note_unhelpful_changes(const std::vector<Suggestion>& candidates, const Trial& on_the_cpu,
                              StreamExplanation& stream) const {
    std::vector<std::string> words;
    const auto add = [&](std::initializer_list<Kind> kinds, std::string_view what) {
      const auto is_one = [&](const Suggestion& change) {
        return change.goal <= Goal::kMeanLatency && std::ranges::count(kinds, change.kind) > 0;
      };
      if (std::ranges::any_of(candidates, is_one) && std::ranges::none_of(stream.suggestions, is_one))
        words.emplace_back(what);
    };
    const bool cpu_gains = !on_the_cpu.unknown_cost && keeps_results(current_, on_the_cpu) &&
                           gains(current_.latency.mean, on_the_cpu.latency.mean);
    if (!cpu_gains) {
      add({Kind::kDevices}, "another list of devices");
      add({Kind::kDelegates}, fmt::format("other {}s", delegate_noun(explained_.stream().framework)));
    }
    add({Kind::kPartitionLimits}, "other partition limits");
    add({Kind::kSupport, Kind::kAllSupport}, "more supported operations");
    add({Kind::kRelaxed}, "float16 arithmetic");
    add({Kind::kBurst}, "burst execution");
    if (words.empty() || current_.mostly_fails() || current_.unknown_cost) return;
    stream.notes.push_back(fmt::format("the gain{} is below {:g}% with {}",
                                       explained_.client().stage ? " for the whole frame" : "",
                                       100 * kLeastGain, joined(words, " or ")));
  }

  TrialRunner& runner_;
  const ExplainedStream& explained_;
  std::size_t scored_;  // The client whose results decide whether a change helps.
  const Trial& current_;
};

}  // namespace

void add_suggestions(TrialRunner& runner, const ExplainedStream& explained, StreamExplanation& stream) {
  ExplainedStream narrowed = explained;
  narrowed.shortlist = shortlist_devices(runner, explained);
  SuggestionSearch(runner, narrowed).run(stream);
}

}  // namespace nnemu
