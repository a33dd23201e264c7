#include "emulator/report/baseline/baseline.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/report/baseline/moved_nodes.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using CheckUnit = BaselineCheck::Unit;
using CheckVerdict = BaselineCheck::Verdict;

constexpr Metric kComparedLatencies[] = {Metric::kMean, Metric::kP50, Metric::kP99, Metric::kFirstResult,
                                         Metric::kFirstToken};
constexpr Metric kComparedOutcomes[] = {Metric::kFailed,  Metric::kWrong, Metric::kStuck,  Metric::kFallbacks,
                                        Metric::kRetries, Metric::kLate,  Metric::kDropped};

// Sums of doubles may differ in their last digits between machines, which is not a change.
constexpr double kRoundingError = 1e-9;

// A dropped frame uses no energy, so counting it would make an overloaded run look frugal.
std::uint64_t worked_executions(const StreamReport& stream) {
  return stream.ok + stream.wrong + stream.failed + stream.stuck;
}

std::optional<double> for_each_execution(std::optional<double> total, std::uint64_t executions) {
  if (!total || executions == 0) return std::nullopt;
  return *total / static_cast<double>(executions);
}

// Returns the devices that did work and have no `power`.
std::vector<std::string> devices_without_power(const Report& report) {
  std::vector<std::string> names;
  for (const DeviceReport& device : report.devices) {
    if (device.steps > 0 && !device.totals.energy_joules) names.push_back(device.name);
  }
  return names;
}

// Sums the devices whose power is known. It includes idle power, which no stream's own figure has.
std::optional<double> energy_of_run(const Report& report) {
  if (has_unknown_cost(report)) return std::nullopt;
  std::optional<double> joules;
  for (const DeviceReport& device : report.devices) {
    if (device.totals.energy_joules) joules = joules.value_or(0) + *device.totals.energy_joules;
  }
  std::uint64_t executions = 0;
  for (const StreamReport& stream : report.streams) executions += worked_executions(stream);
  return for_each_execution(joules, executions);
}

// Pairs the entries that have the same name, in the order of `after` and then of `before`. Entries that share
// a name are paired in order. One side of a pair is null if it has no such entry.
template <class Entry>
auto paired_by_name(const std::vector<Entry>& before, const std::vector<Entry>& after) {
  std::map<std::string_view, std::deque<const Entry*>> unmatched;
  for (const Entry& entry : before) unmatched[entry.name].push_back(&entry);
  std::vector<std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& entry : after) {
    std::deque<const Entry*>& same = unmatched[entry.name];
    pairs.emplace_back(same.empty() ? nullptr : same.front(), &entry);
    if (!same.empty()) same.pop_front();
  }
  for (const Entry& entry : before) {
    if (std::ranges::count(unmatched[entry.name], &entry) > 0) pairs.emplace_back(&entry, nullptr);
  }
  return pairs;
}

class BaselineComparer {
 public:
  BaselineComparer(const Report& before, const Report& after, const Thresholds& thresholds)
      : before_(before), after_(after), thresholds_(thresholds) {}

  BaselineReport compare() && {
    for (const auto& [was, now] : paired_by_name(before_.streams, after_.streams)) {
      stream_ = (now != nullptr ? now : was)->name;
      if (was != nullptr && now != nullptr) {
        compare_stream(*was, *now);
        continue;
      }
      check_presence("stream", now != nullptr);
      // A new stream has nothing to be slower than, but its failures are new ones.
      if (now != nullptr) check_outcomes({}, *now);
    }
    stream_.clear();
    check_energy_of_run();
    add_notes();
    result_.passed = std::ranges::none_of(result_.checks, &BaselineCheck::fails);
    return std::move(result_);
  }

 private:
  void compare_stream(const StreamReport& was, const StreamReport& now) {
    for (const Metric metric : kComparedLatencies) {
      const std::string_view reason = why_unmeasured(now, metric);
      check_amount(name_of(metric), CheckUnit::kNanoseconds, measure(was, metric), measure(now, metric),
                   reason.empty() ? "no execution succeeded" : reason);
    }
    check_amount("energy", CheckUnit::kJoules, for_each_execution(was.energy_joules, worked_executions(was)),
                 for_each_execution(now.energy_joules, worked_executions(now)), why_no_energy());
    check_placement({was.plan, was.framework}, {now.plan, now.framework});
    check_outcomes(was, now);
    // Without stages or dropped frames, the frame rate says nothing that the latency does not.
    if (!was.stages.empty() || was.dropped + now.dropped > 0) check_rate(Metric::kFps, was, now);
    check_rate(Metric::kTokensPerSecond, was, now);
    compare_stages(was, now);
    if (was.framework != now.framework) {
      note(fmt::format("The stream {} called {} in the baseline, and now calls {}.", now.name,
                       name_of(was.framework), name_of(now.framework)));
    }
    if (was.executions != now.executions) {
      note(fmt::format("The stream {} had {} in the baseline, and now has {}.", now.name,
                       count_of(was.executions, "execution"), with_commas(now.executions)));
    }
  }

  // A stage's time and failures are part of its frames', so only its placement is compared.
  void compare_stages(const StreamReport& pipeline_before, const StreamReport& pipeline_after) {
    for (const auto& [was, now] : paired_by_name(pipeline_before.stages, pipeline_after.stages)) {
      stage_ = (now != nullptr ? now : was)->name;
      if (was != nullptr && now != nullptr) {
        check_placement({was->plan, was->framework}, {now->plan, now->framework});
      } else {
        check_presence("stage", now != nullptr);
      }
    }
    stage_.clear();
  }

  void check_rate(Metric metric, const StreamReport& was, const StreamReport& now) {
    check_amount(name_of(metric), CheckUnit::kPerSecond, measure(was, metric), measure(now, metric),
                 why_unmeasured(now, metric));
  }

  // The two sums can be compared only if they leave out the same work.
  void check_energy_of_run() {
    const std::vector<std::string> unknown_before = devices_without_power(before_);
    const std::vector<std::string> unknown_after = devices_without_power(after_);
    const std::optional<double> was = energy_of_run(before_);
    const auto is_newly_unknown = [&](const std::string& name) {
      return std::ranges::count(unknown_before, name) == 0;
    };
    if (!was) {
      note("Energy was not compared, because the baseline has no estimate of it.");
    } else if (std::ranges::any_of(unknown_after, is_newly_unknown)) {
      check_amount("energy", CheckUnit::kJoules, was, std::nullopt, why_no_energy());
    } else if (!unknown_before.empty() && (nodes_left_cpu_ || unknown_after.size() < unknown_before.size())) {
      note(fmt::format("The run's energy was not compared, because the baseline's leaves out the work of {}.",
                       joined(unknown_before, " and ")));
    } else {
      check_amount("energy", CheckUnit::kJoules, was, energy_of_run(after_), why_no_energy());
      if (!unknown_before.empty())
        note(fmt::format("Energy leaves out {}, for which no power is given.",
                         joined(unknown_before, " and ")));
    }
  }

  std::string why_no_energy() const {
    if (has_unknown_cost(after_)) return "the cost of an operator is unknown";
    const std::vector<std::string> devices = devices_without_power(after_);
    return devices.empty() ? "the run has no estimate of it"
                           : "no power is given for " + joined(devices, " and ");
  }

  // Records a check, given how much worse the figure is and how much is allowed. A negative `worse_by` is an
  // improvement.
  void add(BaselineCheck check, double worse_by, double allowed) {
    const Threshold& threshold = thresholds_.of(check.figure);
    if (!check.after) {
      check.verdict = CheckVerdict::kMissing;
    } else if (std::abs(worse_by) > allowed + kRoundingError * check.before.value_or(0)) {
      check.verdict = worse_by > 0 ? CheckVerdict::kRegressed : CheckVerdict::kImproved;
    } else if (!check.before && worse_by == 0 && check.unit != CheckUnit::kFraction) {
      check.verdict = CheckVerdict::kNew;
    }
    if (threshold.is_off && check.fails()) check.verdict = CheckVerdict::kIgnored;
    check.stream = stream_;
    check.stage = stage_;
    check.threshold = fmt::format("{}={}", check.figure, threshold.text);
    result_.checks.push_back(std::move(check));
  }

  void check_presence(std::string_view noun, bool is_new) {
    BaselineCheck check{
        .figure = "streams",
        .detail = fmt::format("only {} has this {}", is_new ? "this run" : "the baseline", noun)};
    (is_new ? check.after : check.before) = 1;
    add(std::move(check), 0, 0);
  }

  void check_amount(std::string_view figure, CheckUnit unit, std::optional<double> was,
                    std::optional<double> now, std::string_view why_missing) {
    if (!was && !now) return;
    const Threshold& threshold = thresholds_.of(figure);
    const double growth = was && now ? *now - *was : 0;
    add({.figure = std::string(figure),
         .unit = unit,
         .before = was,
         .after = now,
         .detail = std::string(now ? "" : why_missing)},
        unit == CheckUnit::kPerSecond ? -growth : growth,
        std::max(threshold.amount, threshold.fraction * was.value_or(0)));
  }

  void check_placement(PlanView was, PlanView now) {
    if (was.steps.empty() && now.steps.empty()) return;
    MovedNodes moved = find_moved_nodes(was, now);
    BaselineCheck check{.figure = "placement"};
    if (!was.steps.empty()) check.before = moved.accelerated_before;
    if (!now.steps.empty()) check.after = moved.accelerated_after;
    if (!check.before || !check.after) {
      check.detail = check.after ? "" : "the model did not compile";
      return add(std::move(check), 0, 0);
    }
    check.detail = std::move(moved.detail);
    nodes_left_cpu_ |= moved.left_cpu > 0;
    const Threshold& threshold = thresholds_.of(check.figure);
    const double allowed = std::max(threshold.amount, threshold.fraction * *check.before);
    // Nodes that reach an accelerator do not make up for others that leave one.
    add(std::move(check),
        moved.left > 0 ? static_cast<double>(moved.left) : -static_cast<double>(moved.left_cpu), allowed);
  }

  void check_outcomes(const StreamReport& was, const StreamReport& now) {
    for (const Metric metric : kComparedOutcomes) {
      const std::optional<double> count_before = measure(was, metric);
      const std::optional<double> count_after = measure(now, metric);
      if (!count_before && !count_after) continue;
      BaselineCheck check{.figure = std::string(name_of(metric)),
                          .unit = CheckUnit::kFraction,
                          .before = for_each_execution(count_before, was.executions),
                          .after = for_each_execution(count_after, now.executions)};
      if (!check.after) {
        check.detail = why_unmeasured(now, metric);
      } else if (*count_after > 0) {
        check.detail = fmt::format("{} in {}", with_commas(std::llround(*count_after)),
                                   count_of(now.executions, "execution"));
      }
      const Threshold& threshold = thresholds_.of(check.figure);
      const double allowed =
          std::max(threshold.fraction, for_each_execution(threshold.amount, now.executions).value_or(0));
      // A failure of a kind that the baseline did not measure is a new one.
      const double worse_by = check.after.value_or(0) - check.before.value_or(0);
      add(std::move(check), worse_by, allowed * (1 + kRoundingError));
    }
  }

  void note(std::string sentence) { result_.notes.push_back(std::move(sentence)); }

  void add_notes() {
    if (before_.name != after_.name) note(fmt::format("The baseline is of the scenario {}.", before_.name));
    if (before_.seed != after_.seed) note(fmt::format("The baseline used the seed {}.", before_.seed));
    if (before_.clock == Clock::kReal || after_.clock == Clock::kReal)
      note("Under the real clock, latencies vary with the load of the machine.");
    if (!before_.passed) note("The baseline's own run failed.");
  }

  const Report& before_;
  const Report& after_;
  const Thresholds& thresholds_;
  // These name the stream and the stage that are being compared.
  std::string stream_;
  std::string stage_;
  bool nodes_left_cpu_ = false;
  BaselineReport result_;
};

}  // namespace

Names<BaselineCheck::Unit> names_of(BaselineCheck::Unit) {
  using enum BaselineCheck::Unit;
  static constexpr Named<BaselineCheck::Unit> kNames[] = {{kNanoseconds, "ns"},
                                                          {kJoules, "joules"},
                                                          {kFraction, "fraction"},
                                                          {kCount, "count"},
                                                          {kPerSecond, "per_second"}};
  return kNames;
}

Names<BaselineCheck::Verdict> names_of(BaselineCheck::Verdict) {
  using enum BaselineCheck::Verdict;
  static constexpr Named<BaselineCheck::Verdict> kNames[] = {
      {kUnchanged, "unchanged"}, {kImproved, "improved"}, {kRegressed, "regressed"},
      {kMissing, "missing"},     {kNew, "new"},           {kIgnored, "ignored"}};
  return kNames;
}

BaselineReport compare_with_baseline(const Report& before, const Report& after,
                                     const Thresholds& thresholds) {
  return BaselineComparer(before, after, thresholds).compare();
}

}  // namespace nnemu
