#include "emulator/analysis/explain/advice/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "emulator/base/text.h"
#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

using Goal = Suggestion::Goal;
using Kind = Suggestion::Kind;

// As shares of the value before. A smaller gain may be the luck of the draws.
constexpr double kLeastGain = 0.02;
constexpr double kLargeGain = 0.1;
constexpr double kHarmToOthers = 0.1;
constexpr double kMaxResultsLost = 0.1;

// How many of each go on from short runs to full ones.
std::ptrdiff_t places_for(const Suggestion& change) {
  if (change.kind == Kind::kDevices) return 3;
  return change.kind == Kind::kSupport && !change.speculative ? 2 : 1;
}

bool is_automatic_selection(const Suggestion& change) {
  return change.kind == Kind::kDevices && change.overrides[0].value == "[]";
}

bool gains(Duration before, Duration after, double share = kLeastGain) {
  return after < before && after <= before * (1 - share);
}

// A failure is quick, so a change must not gain by failing.
bool keeps_results(const Trial& before, const Trial& after) {
  const auto succeeded = [](const Trial& trial) {
    return 1 - static_cast<double>(trial.failed) / static_cast<double>(trial.executions);
  };
  return after.has_results() && succeeded(after) >= succeeded(before) - kMaxResultsLost;
}

bool cures(const Trial& before, const Trial& after) {
  const auto mostly_bad = [](const Trial& trial) {
    return 2 * (trial.failed + trial.wrong) > trial.executions;
  };
  return before.mostly_fails() ? !after.mostly_fails() : mostly_bad(before) && !mostly_bad(after);
}

class Adviser {
 public:
  Adviser(TrialRunner& runner, const Subject& subject)
      : runner_(runner), subject_(subject), current_(runner.unchanged()[subject.position]) {}

  void advise(StreamExplanation& stream) {
    const std::vector<Suggestion> candidates = latency_changes();

    std::vector<Suggestion> tried = {use_the_cpu_alone(subject_)};
    std::ranges::move(shortlist(candidates), std::back_inserter(tried));
    if (auto caching = use_cache(subject_)) tried.push_back(std::move(*caching));
    if (auto fastest = use_fastest(subject_)) tried.push_back(std::move(*fastest));
    measure(tried);

    stream.cpu_alone = tried.front().trial;
    const auto is_the_cpu_again = [&](const Suggestion& change) {
      return change.kind == Kind::kDevices && !is_automatic_selection(change) &&
             change.after == stream.cpu_alone.latency.mean;
    };
    tried.erase(std::remove_if(tried.begin() + 1, tried.end(), is_the_cpu_again), tried.end());
    aim_at_first_result(tried.front());
    for (Suggestion& change : tried) {
      if (change.kind == Kind::kFastest) {
        stream.headroom = std::move(change);
      } else if (helps(change, current_)) {
        stream.suggestions.push_back(std::move(change));
      }
    }
    rank(stream.suggestions);
    drop_lesser_device_lists(stream.suggestions);
    drop_needless_support(stream.suggestions);
    add_together(stream.suggestions);
    note_what_failed(candidates, stream);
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
    change.goal = cures(before, after) ? Goal::kResults : Goal::kMeanLatency;
    change.before = before.latency.mean;
    change.after = after.latency.mean;
  }

  static bool helps(const Suggestion& change, const Trial& before) {
    return change.goal == Goal::kResults || (!before.mostly_fails() && keeps_results(before, change.trial) &&
                                             gains(change.before, change.after));
  }

  std::vector<Suggestion> latency_changes() const {
    std::vector<Suggestion> changes = device_lists(subject_);
    std::ranges::move(support_changes(subject_), std::back_inserter(changes));
    if (auto relaxing = relax_to_float16(subject_)) changes.push_back(std::move(*relaxing));
    if (auto burst = use_burst(subject_)) changes.push_back(std::move(*burst));
    return changes;
  }

  // The few of each kind that do best in short runs.
  std::vector<Suggestion> shortlist(std::vector<Suggestion> changes) {
    std::vector<Overrides> variants = overrides_of(changes);
    variants.emplace_back();
    const std::vector<Trials> sketches = runner_.sketch(variants);
    // What makes a stream fail may come later than a short run's end.
    const Trial& before = current_.mostly_fails() ? current_ : sketches.back()[subject_.position];
    for (std::size_t at = 0; at < changes.size(); ++at)
      score(changes[at], before, sketches[at][subject_.position]);
    std::erase_if(changes, [&](const Suggestion& change) { return !helps(change, before); });
    std::ranges::stable_sort(changes, {}, &Suggestion::after);

    std::vector<Suggestion> best;
    for (Suggestion& change : changes) {
      const auto is_rival = [&](const Suggestion& kept) {
        return kept.kind == change.kind && kept.speculative == change.speculative;
      };
      const auto ties = [&](const Suggestion& kept) { return is_rival(kept) && kept.after == change.after; };
      if (is_automatic_selection(change) ||
          (std::ranges::count_if(best, is_rival) < places_for(change) && std::ranges::none_of(best, ties)))
        best.push_back(std::move(change));
    }
    return best;
  }

  void measure(std::vector<Suggestion>& changes) {
    const std::vector<Trials> runs = runner_.run(overrides_of(changes));
    for (std::size_t at = 0; at < changes.size(); ++at) {
      score(changes[at], current_, runs[at][subject_.position]);
      changes[at].caution = cautions(changes[at], runs[at]);
    }
  }

  std::string cautions(const Suggestion& change, const Trials& trials) const {
    std::vector<std::string> harms;
    if (!change.caution.empty()) harms.push_back(change.caution);
    const Trial& after = change.trial;
    if (after.wrong > current_.wrong) {
      harms.push_back(fmt::format("{} of {} results are then wrong", with_commas(after.wrong),
                                  with_commas(after.executions)));
    } else if (change.kind == Kind::kRelaxed && subject_.scenario.values == Values::kNever) {
      harms.emplace_back("values may then go wrong, and were not checked");
    }
    if (after.failed > current_.failed)
      harms.push_back(fmt::format("{} of {} executions then fail", with_commas(after.failed),
                                  with_commas(after.executions)));
    if (change.kind != Kind::kCache) {
      if (after.late > current_.late && change.goal != Goal::kResults)
        harms.push_back(fmt::format("{} of {} executions are then late", with_commas(after.late),
                                    with_commas(after.executions)));
      if (auto harm = harm_to_others(trials)) harms.push_back(std::move(*harm));
    }
    return joined(harms, ", and ");
  }

  std::optional<std::string> harm_to_others(const Trials& trials) const {
    for (std::size_t at = 0; at < trials.size(); ++at) {
      if (at == subject_.position) continue;
      const Trial& before = runner_.unchanged()[at];
      const std::string& name = subject_.scenario.workload[at].name;
      if (trials[at].failed + trials[at].wrong > before.failed + before.wrong)
        return fmt::format("{} then has fewer good results", name);
      if (gains(trials[at].latency.mean, before.latency.mean, kHarmToOthers)) {
        return fmt::format("{} then slows from {} to {}", name, to_string(before.latency.mean),
                           to_string(trials[at].latency.mean));
      }
    }
    return std::nullopt;
  }

  // For when the CPU is slower, but the stream ends before its compilation is repaid.
  void aim_at_first_result(Suggestion& cpu_alone) const {
    const Trial& cpu = cpu_alone.trial;
    const auto whole_run = [](const Trial& trial) {
      return trial.start_up + trial.working_time() * static_cast<double>(trial.executions);
    };
    // Arrivals that come at their own pace queue up, and sparing them that is a gain in latency.
    if ((subject_.stream().every || subject_.stream().after) && helps(cpu_alone, current_)) return;
    if (cpu_alone.goal == Goal::kResults || current_.mostly_fails() || !cpu.first_result ||
        !gains(cpu.working_time(), current_.working_time()) || whole_run(cpu) >= whole_run(current_)) {
      return;
    }
    cpu_alone.goal = Goal::kFirstResult;
    cpu_alone.before = *current_.first_result;
    cpu_alone.after = *cpu.first_result;
    cpu_alone.caution = fmt::format("each execution then takes {}{}{}", to_string(cpu.working_time()),
                                    cpu_alone.caution.empty() ? "" : ", and ", cpu_alone.caution);
  }

  bool spoils_results(const Suggestion& change) const {
    return change.trial.wrong > current_.wrong || change.trial.failed > current_.failed;
  }

  // Gains in latency and in starting cannot be compared. Starting comes first only if it takes longer than
  // all the executions, and those cannot gain much.
  void rank(std::vector<Suggestion>& changes) const {
    const bool start_matters_most =
        current_.start_up > current_.working_time() * static_cast<double>(current_.executions) &&
        std::ranges::none_of(changes, [&](const Suggestion& change) {
          return change.goal == Goal::kMeanLatency && !spoils_results(change) && !change.speculative &&
                 gains(change.before, change.after, kLargeGain);
        });
    std::ranges::stable_sort(changes, {}, [&](const Suggestion& change) {
      const bool is_about_starting = change.goal >= Goal::kFirstResult;
      return std::tuple(spoils_results(change), change.speculative, change.goal != Goal::kResults,
                        is_about_starting != start_matters_most, is_about_starting && !change.caution.empty(),
                        -change.gain());
    });
  }

  // Keeps the best list for each goal, and a faster one that spoils results.
  void drop_lesser_device_lists(std::vector<Suggestion>& ranked) const {
    std::map<Goal, Duration> best;
    std::vector<Suggestion> kept;
    for (Suggestion& change : ranked) {
      if (change.kind == Kind::kDevices) {
        const auto [entry, is_first] = best.try_emplace(change.goal, change.after);
        const bool is_the_usual_cure = change.goal == Goal::kResults && is_automatic_selection(change);
        if (!is_first && !is_the_usual_cure && !gains(entry->second, change.after)) continue;
        entry->second = std::min(entry->second, change.after);
      }
      kept.push_back(std::move(change));
    }
    ranked = std::move(kept);
  }

  // Closing all of a device's exclusions is only worth a word if closing one does not do as much.
  void drop_needless_support(std::vector<Suggestion>& ranked) const {
    Duration best_alone = Duration::max();
    for (const Suggestion& change : ranked) {
      if (change.kind == Kind::kSupport && !spoils_results(change))
        best_alone = std::min(best_alone, change.after);
    }
    std::erase_if(ranked, [&](const Suggestion& change) {
      return change.kind == Kind::kAllSupport && !gains(best_alone, change.after);
    });
  }

  // All that the application can do by itself, at once.
  void add_together(std::vector<Suggestion>& ranked) {
    std::vector<Suggestion> together = {{.kind = Kind::kTogether}};
    std::vector<std::string> parts;
    Duration best = Duration::max();
    for (const Suggestion& change : ranked) {
      if (change.kind == Kind::kSupport || change.kind == Kind::kAllSupport ||
          change.goal != Goal::kMeanLatency || spoils_results(change))
        continue;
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

  static void note_what_failed(const std::vector<Suggestion>& candidates, StreamExplanation& stream) {
    std::vector<std::string> words;
    const auto add = [&](std::initializer_list<Kind> kinds, const char* what) {
      const auto is_one = [&](const Suggestion& change) {
        return change.goal <= Goal::kMeanLatency && std::ranges::count(kinds, change.kind) > 0;
      };
      if (std::ranges::any_of(candidates, is_one) && std::ranges::none_of(stream.suggestions, is_one))
        words.emplace_back(what);
    };
    const bool cpu_gains = keeps_results(stream.current, stream.cpu_alone) &&
                           gains(stream.current.latency.mean, stream.cpu_alone.latency.mean);
    if (!cpu_gains) add({Kind::kDevices}, "another list of devices");
    add({Kind::kSupport, Kind::kAllSupport}, "wider support");
    add({Kind::kRelaxed}, "relaxing to float16");
    add({Kind::kBurst}, "a burst");
    if (words.empty() || stream.current.mostly_fails()) return;
    stream.notes.push_back(
        fmt::format("less than {:g}% is gained by {}", 100 * kLeastGain, joined(words, " or ")));
  }

  TrialRunner& runner_;
  const Subject& subject_;
  const Trial& current_;
};

}  // namespace

void advise(TrialRunner& runner, const Subject& subject, StreamExplanation& stream) {
  Adviser(runner, subject).advise(stream);
}

}  // namespace nnemu
