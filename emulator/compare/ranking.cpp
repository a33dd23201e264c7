#include "emulator/compare/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

using Rivals = std::span<ComparisonRow>;

std::uint64_t bad_results(const ComparisonRow& row) { return row.stream.executions - row.stream.ok; }

// Failing is quick and cheap, so a row that mostly fails or errs wins nothing.
bool may_win(const ComparisonRow& row) { return row.stream.ok > bad_results(row); }

void mark_best(Rivals rivals, Criterion criterion) {
  std::optional<double> best;
  for (const ComparisonRow& row : rivals) {
    const std::optional<double>& value = row.scores[criterion].value;
    if (value && may_win(row)) best = std::min(*value, best.value_or(*value));
  }
  const auto is_beaten = [&](const ComparisonRow& row) {
    return row.scores[criterion].value && row.scores[criterion].value != best;
  };
  if (!best || std::ranges::none_of(rivals, is_beaten)) return;
  for (ComparisonRow& row : rivals)
    row.scores[criterion].best = may_win(row) && row.scores[criterion].value == best;
}

std::string name_of_row(const ComparisonReport& comparison, const ComparisonRow& row) {
  const std::vector<std::string> headings = axis_headings(comparison.axes);
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < row.labels.size(); ++at) {
    const bool speaks_for_itself = comparison.axes[at] == "scenario" || comparison.axes[at] == "device";
    parts.push_back(speaks_for_itself ? row.labels[at] : fmt::format("{}={}", headings[at], row.labels[at]));
  }
  return joined(parts);
}

// For when the fastest of the ranked rows broke an expectation.
std::string best_that_passed(const ComparisonReport& comparison,
                             std::span<const ComparisonRow* const> ranked) {
  const auto best = std::ranges::find_if(ranked, &ComparisonRow::passed);
  if (best == ranked.end()) return "It breaks an expectation.";
  return fmt::format("The fastest that breaks no expectation is {}, with {}.",
                     name_of_row(comparison, **best), to_string((*best)->stream.latency.mean));
}

std::string verdict_among(const ComparisonReport& comparison, Rivals rivals) {
  std::vector<const ComparisonRow*> ranked;
  for (const ComparisonRow& row : rivals) {
    if (may_win(row)) ranked.push_back(&row);
  }
  if (ranked.empty()) return "none gives mostly good results.";
  const auto mean_of = [](const ComparisonRow* row) { return row->stream.latency.mean; };
  std::ranges::stable_sort(
      ranked, {}, [&](const ComparisonRow* row) { return std::pair(mean_of(row), bad_results(*row)); });
  const Duration least = mean_of(ranked.front());
  const Duration most = mean_of(ranked.back());
  if (ranked.size() == rivals.size() && least == most)
    return fmt::format("the mean latency is {}{}.", to_string(least), ranked.size() > 1 ? " in each" : "");

  const auto ties = std::ranges::count(ranked, least, mean_of) - 1;
  std::string text =
      fmt::format("{}{} has the lowest mean latency, {}", name_of_row(comparison, *ranked.front()),
                  ties > 0 ? fmt::format(" (with {} more)", ties) : "", to_string(least));
  if (most > least) text += fmt::format(", against {} for the slowest", to_string(most));
  if (const std::uint64_t bad = bad_results(*ranked.front()); bad > 0)
    text +=
        fmt::format(", but {} of its results {} wrong or missing", with_commas(bad), bad == 1 ? "is" : "are");
  return ranked.front()->passed ? text + "." : text + ". " + best_that_passed(comparison, ranked);
}

}  // namespace

void rank_rows(ComparisonReport& comparison, bool all_compete) {
  std::map<std::string, std::size_t> order;
  for (const ComparisonRow& row : comparison.rows)
    order.try_emplace(row.stream.name, all_compete ? 0 : order.size());
  const auto group_of = [&](const ComparisonRow& row) { return order.at(row.stream.name); };
  std::ranges::stable_sort(comparison.rows, {}, group_of);

  for (Rivals rest = comparison.rows; !rest.empty();) {
    const Rivals rivals(rest.begin(), std::ranges::upper_bound(rest, group_of(rest.front()), {}, group_of));
    for (const auto& [criterion, name] : names_of(Criterion())) mark_best(rivals, criterion);
    comparison.verdicts.push_back(fmt::format("{}: {}", all_compete ? "Verdict" : rivals.front().stream.name,
                                              verdict_among(comparison, rivals)));
    rest = rest.subspan(rivals.size());
  }
}

}  // namespace nnemu
