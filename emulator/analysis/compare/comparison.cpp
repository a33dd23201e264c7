#include "emulator/analysis/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

using RowGroup = std::span<ComparisonRow>;

std::uint64_t bad_results(const ComparisonRow& row) { return row.stream.executions - row.stream.ok; }

double bad_share(const ComparisonRow& row) {
  return static_cast<double>(bad_results(row)) / static_cast<double>(row.stream.executions);
}

// Failing is fast and cheap, and frees the devices for other streams. A row may therefore be the best only if
// most of its results are good and no other row has a smaller fraction of bad results, first in the stream
// and then in the whole run.
std::vector<ComparisonRow*> rows_that_may_win(RowGroup group) {
  std::vector<ComparisonRow*> rows;
  for (ComparisonRow& row : group) {
    if (row.stream.ok > bad_results(row)) rows.push_back(&row);
  }
  if (rows.empty()) return rows;
  const auto shares = [](const ComparisonRow* row) {
    return std::pair(bad_share(*row), row->bad_share_of_run);
  };
  const std::pair least = shares(std::ranges::min(rows, {}, shares));
  std::erase_if(rows, [&](const ComparisonRow* row) { return shares(row) != least; });
  return rows;
}

// Counts and energy grow with the work done, so they rank only rows with equal numbers of executions.
bool can_rank(RowGroup group, Criterion criterion) {
  return unit_of(criterion) == "ns" || std::ranges::all_of(group, [&](const ComparisonRow& row) {
           return row.stream.executions == group.front().stream.executions;
         });
}

void mark_best(RowGroup group, const std::vector<ComparisonRow*>& may_win, Criterion criterion) {
  if (!can_rank(group, criterion)) return;
  std::optional<double> best;
  for (const ComparisonRow* row : may_win) {
    if (const std::optional<double>& value = row->scores[criterion].value)
      best = std::min(*value, best.value_or(*value));
  }
  const auto differs = [&](const ComparisonRow& row) {
    return row.scores[criterion].value && row.scores[criterion].value != best;
  };
  if (!best || std::ranges::none_of(group, differs)) return;
  for (ComparisonRow* row : may_win) row->scores[criterion].best = row->scores[criterion].value == best;
}

std::string name_of_row(const ComparisonReport& comparison, const ComparisonRow& row) {
  const std::vector<std::string> headings = axis_headings(comparison.axes);
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < row.labels.size(); ++at) {
    const bool needs_no_key = comparison.axes[at] == "scenario" || comparison.axes[at] == "device";
    parts.push_back(needs_no_key ? row.labels[at] : fmt::format("{}={}", headings[at], row.labels[at]));
  }
  return joined(parts);
}

// Names the fastest row that passed its expectations. It is called only if the fastest row overall failed
// one, and "It" in the text means that row.
std::string best_that_passed(const ComparisonReport& comparison,
                             std::span<const ComparisonRow* const> ranked) {
  const auto best = std::ranges::find_if(ranked, &ComparisonRow::passed);
  if (best == ranked.end()) return "It fails an expectation.";
  return fmt::format("The fastest that passes all expectations is {}, with {}.",
                     name_of_row(comparison, **best), to_string((*best)->stream.latency.mean));
}

std::string verdict_among(const ComparisonReport& comparison, RowGroup group,
                          const std::vector<ComparisonRow*>& may_win) {
  std::vector<const ComparisonRow*> ranked(may_win.begin(), may_win.end());
  if (ranked.empty()) return "none gives mostly good results.";
  const auto mean_of = [](const ComparisonRow* row) { return row->stream.latency.mean; };
  std::ranges::stable_sort(ranked, {}, mean_of);
  const Duration least = mean_of(ranked.front());
  const Duration most = mean_of(ranked.back());
  if (ranked.size() == group.size() && least == most)
    return fmt::format("the mean latency is {}{}.", to_string(least), ranked.size() > 1 ? " in each" : "");

  const auto ties = std::ranges::count(ranked, least, mean_of) - 1;
  std::string text =
      fmt::format("{}{}{} has the lowest mean latency, {}",
                  ranked.size() < group.size() ? "of the rows with the fewest failed or wrong results, " : "",
                  name_of_row(comparison, *ranked.front()),
                  ties > 0 ? fmt::format(" (with {} more)", ties) : "", to_string(least));
  if (most > least) text += fmt::format(", against {} for the slowest", to_string(most));
  if (const std::uint64_t bad = bad_results(*ranked.front()); bad > 0)
    text +=
        fmt::format(", but {} of its results {} wrong or missing", with_commas(bad), bad == 1 ? "is" : "are");
  return ranked.front()->passed ? text + "." : text + ". " + best_that_passed(comparison, ranked);
}

}  // namespace

Names<Criterion> names_of(Criterion) {
  using enum Criterion;
  static constexpr Named<Criterion> kNames[] = {{kMean, "mean"},
                                                {kP50, "p50"},
                                                {kP90, "p90"},
                                                {kP99, "p99"},
                                                {kMax, "max"},
                                                {kLate, "late"},
                                                {kFallbacks, "fallbacks"},
                                                {kFailed, "failed"},
                                                {kWrong, "wrong"},
                                                {kEnergy, "energy"},
                                                {kStreamEnergy, "stream_energy"},
                                                {kFirstResult, "first_result"}};
  return kNames;
}

std::string_view unit_of(Criterion criterion) {
  if (criterion == Criterion::kEnergy || criterion == Criterion::kStreamEnergy) return "joules";
  return criterion <= Criterion::kMax || criterion == Criterion::kFirstResult ? "ns" : "";
}

std::string field_name(Criterion criterion) {
  const std::string_view unit = unit_of(criterion);
  return fmt::format("{}{}{}", name_of(criterion), unit.empty() ? "" : "_", unit);
}

std::uint64_t ComparisonRow::cpu_operations() const {
  return std::llround(measure(stream, Metric::kCpuOperations).value_or(0));
}

std::vector<std::string> axis_headings(const std::vector<std::string>& axes) {
  const auto last_word = [](const std::string& key) { return key.substr(key.rfind('.') + 1); };
  std::vector<std::string> headings;
  headings.reserve(axes.size());
  for (const std::string& axis : axes)
    headings.push_back(std::ranges::count(axes, last_word(axis), last_word) > 1 ? axis : last_word(axis));
  return headings;
}

std::string to_string(Criterion criterion, double value) {
  if (unit_of(criterion) == "joules") return energy_text(value);
  return unit_of(criterion).empty() ? with_commas(std::llround(value)) : to_string(to_duration(value));
}

void rank_rows(ComparisonReport& comparison, bool all_compete) {
  std::map<std::string, std::size_t> order;
  for (const ComparisonRow& row : comparison.rows)
    order.try_emplace(row.stream.name, all_compete ? 0 : order.size());
  const auto group_of = [&](const ComparisonRow& row) { return order.at(row.stream.name); };
  std::ranges::stable_sort(comparison.rows, {}, group_of);

  bool any_excluded = false;
  for (RowGroup rest = comparison.rows; !rest.empty();) {
    const RowGroup group(rest.begin(), std::ranges::upper_bound(rest, group_of(rest.front()), {}, group_of));
    const std::vector<ComparisonRow*> may_win = rows_that_may_win(group);
    for (const auto& [criterion, name] : names_of(Criterion())) mark_best(group, may_win, criterion);
    comparison.verdicts.push_back(fmt::format("{}: {}", all_compete ? "Verdict" : group.front().stream.name,
                                              verdict_among(comparison, group, may_win)));
    any_excluded |= may_win.size() < group.size();
    rest = rest.subspan(group.size());
  }
  if (any_excluded)
    comparison.notes.emplace_back(
        "A row cannot be the best if it has more failed or wrong results than another.");
}

}  // namespace nnemu
