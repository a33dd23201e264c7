#include "emulator/analysis/compare/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using RowGroup = std::span<ComparisonRow>;

constexpr std::size_t kMostRowsNamed = 3;

std::uint64_t executions_run(const ComparisonRow& row) { return row.stream.executions - row.stream.dropped; }
std::uint64_t bad_results(const ComparisonRow& row) { return executions_run(row) - row.stream.ok; }

double bad_share(const ComparisonRow& row) {
  return static_cast<double>(bad_results(row)) / static_cast<double>(executions_run(row));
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
           return executions_run(row) == executions_run(group.front());
         });
}

ErrorMargin margin_of(const ComparisonRow& row) {
  return {row.stream.estimate, row.stream.latency.p50, row.stream.time.compute};
}

// Returns the rows that may be as good as `leader` on a real phone, although their simulated figure is
// higher.
std::vector<const ComparisonRow*> within_error_of(const ComparisonRow& leader, const auto& rows,
                                                  const auto& figure_of) {
  std::vector<const ComparisonRow*> close;
  const double lowest = figure_of(&leader);
  for (const ComparisonRow* row : rows) {
    const double figure = figure_of(row);
    if (figure > lowest && !is_clearly_lower(lowest, margin_of(leader), figure, margin_of(*row)))
      close.push_back(row);
  }
  return close;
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
  const auto figure_of = [&](const ComparisonRow* row) { return row->scores[criterion].value.value_or(0); };
  const auto is_lowest = [&](const ComparisonRow* row) { return row->scores[criterion].value == best; };
  const bool is_count = unit_of(criterion).empty();
  if (!is_count && !within_error_of(**std::ranges::find_if(may_win, is_lowest), may_win, figure_of).empty())
    return;
  for (ComparisonRow* row : may_win) row->scores[criterion].best = is_lowest(row);
}

std::string name_of_row(const ComparisonReport& comparison, const ComparisonRow& row) {
  const std::vector<std::string> headings = axis_headings(comparison.axes);
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < row.labels.size(); ++at) {
    const std::string& axis = comparison.axes[at];
    // The verdict on a phone's units starts with the phone's name.
    if (axis == kPhoneAxis && comparison.has_axis(kUnitAxis)) continue;
    const bool needs_no_key =
        axis == "scenario" || axis == "device" || axis == kPhoneAxis || axis == kUnitAxis;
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

std::string no_clear_winner(const ComparisonReport& comparison, std::vector<const ComparisonRow*> close,
                            const auto& latency_of) {
  const std::size_t others = close.size() > kMostRowsNamed ? close.size() - kMostRowsNamed : 0;
  close.resize(close.size() - others);
  std::string names;
  for (const ComparisonRow* row : close)
    append_part(names,
                fmt::format("{} ({}{})", name_of_row(comparison, *row), to_string(latency_of(row)),
                            row->passed ? "" : ", but it fails an expectation"),
                "; ");
  return fmt::format("no clear winner. These are within the error of their estimates: {}{}.", names,
                     others > 0 ? fmt::format("; and {} more", others) : "");
}

// `any_excluded` says whether a row of the group cannot win because of its bad results.
std::string verdict_among(const ComparisonReport& comparison, const std::vector<ComparisonRow*>& may_win,
                          bool any_excluded) {
  std::vector<const ComparisonRow*> ranked(may_win.begin(), may_win.end());
  // A unit's few executions include the first ones, which may be slow, so its median is what counts.
  const bool by_median = comparison.has_axis(kUnitAxis);
  const std::string_view measured = by_median ? "median" : "mean";
  const auto latency_of = [&](const ComparisonRow* row) {
    return by_median ? row->stream.latency.p50 : row->stream.latency.mean;
  };
  std::ranges::stable_sort(ranked, {}, latency_of);
  const Duration least = latency_of(ranked.front());
  const Duration most = latency_of(ranked.back());
  if (!any_excluded && least == most)
    return fmt::format("the {} latency is {}{}.", measured, to_string(least),
                       ranked.size() > 1 ? " in each" : "");
  std::vector<const ComparisonRow*> close =
      within_error_of(*ranked.front(), ranked,
                      [&](const ComparisonRow* row) { return static_cast<double>(latency_of(row).count()); });
  if (!close.empty()) {
    close.insert(close.begin(), ranked.front());
    return no_clear_winner(comparison, std::move(close), latency_of);
  }

  const auto ties = std::ranges::count(ranked, least, latency_of) - 1;
  std::string text =
      fmt::format("{}{}{} has the lowest {} latency, {}",
                  any_excluded ? "of the rows with the fewest failed or wrong results, " : "",
                  name_of_row(comparison, *ranked.front()),
                  ties > 0 ? fmt::format(" (with {} more)", ties) : "", measured, to_string(least));
  if (most > least) text += fmt::format(", against {} for the slowest", to_string(most));
  if (const std::uint64_t bad = bad_results(*ranked.front()); bad > 0)
    text +=
        fmt::format(", but {} of its results {} wrong or missing", with_commas(bad), bad == 1 ? "is" : "are");
  if (const std::uint64_t dropped = ranked.front()->stream.dropped; dropped > 0)
    text += fmt::format(". It drops {}", count_of(dropped, "frame"));
  return ranked.front()->passed ? text + "." : text + ". " + best_that_passed(comparison, ranked);
}

// `may_win` has only rows whose latency is known.
std::string verdict_on_group(const ComparisonReport& comparison, RowGroup group,
                             const std::vector<ComparisonRow*>& may_win, bool any_excluded) {
  std::vector<std::string_view> unknown;
  for (const ComparisonRow& row : group) {
    if (row.stream.unknown_cost) unknown.emplace_back(*row.stream.unknown_cost);
  }
  if (unknown.empty() && may_win.empty())
    return any_excluded ? "none gives mostly good results." : "there were no executions.";
  if (unknown.empty()) return verdict_among(comparison, may_win, any_excluded);
  const std::string reason =
      fmt::format("latency of {} is unknown, because nnemu cannot estimate the cost of {}.",
                  count_of(unknown.size(), may_win.empty() ? "row" : "other row"), unknown.front());
  return may_win.empty() ? "the " + reason
                         : verdict_among(comparison, may_win, any_excluded) + " The " + reason;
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

std::uint64_t ComparisonRow::steps() const {
  std::uint64_t count = stream.plan.size();
  for (const StreamReport& stage : stream.stages) count += stage.plan.size();
  return count;
}

std::uint64_t ComparisonRow::cpu_operations() const {
  return std::llround(measure(stream, Metric::kCpuOperations).value_or(0));
}

std::optional<Duration> ComparisonRow::start_up() const {
  return stream.compiling.count > 0 ? std::optional(stream.compiling.first) : std::nullopt;
}

std::optional<Duration> ComparisonRow::cached_start_up() const {
  const CompileTotals& compiling = stream.compiling;
  return compiling.count > 1 && compiling.cache_hits > 0 ? std::optional(compiling.later_mean) : std::nullopt;
}

std::optional<double> ComparisonRow::energy_per_result() const {
  if (!stream.energy_joules || stream.latency.samples == 0) return std::nullopt;
  return *stream.energy_joules / static_cast<double>(stream.latency.samples);
}

std::optional<Duration> ComparisonRow::time_until_throttling() const {
  if (!power.thermal) return std::nullopt;
  return power.thermal->throttled_after ? power.thermal->throttled_after
                                        : power.thermal->projected_throttling;
}

bool ComparisonReport::has_axis(std::string_view axis) const { return std::ranges::count(axes, axis) > 0; }

std::string_view ComparisonReport::label(const ComparisonRow& row, std::string_view axis) const {
  const auto found = std::ranges::find(axes, axis);
  return found != axes.end() ? row.labels[found - axes.begin()] : std::string_view();
}

bool ComparisonReport::unit_is_unused(const ComparisonRow& row) const {
  const std::string_view unit = label(row, kUnitAxis);
  return !unit.empty() && unit != kCpuDelegateName && !row.stream.plan.empty() &&
         std::ranges::count(row.stream.plan, unit, &StepReport::device) == 0;
}

bool ComparisonReport::has_several_streams() const {
  return std::ranges::any_of(
      rows, [&](const ComparisonRow& row) { return row.stream.name != rows.front().stream.name; });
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
  const auto title_of = [&](const ComparisonRow& row) {
    if (comparison.has_axis(kUnitAxis)) return std::string(comparison.label(row, kPhoneAxis));
    return all_compete ? std::string("Verdict") : row.stream.name;
  };
  std::map<std::string, std::size_t> order;
  for (const ComparisonRow& row : comparison.rows) order.try_emplace(title_of(row), order.size());
  const auto group_of = [&](const ComparisonRow& row) { return order.at(title_of(row)); };
  std::ranges::stable_sort(comparison.rows, {}, group_of);

  bool any_excluded = false;
  for (RowGroup rest = comparison.rows; !rest.empty();) {
    const RowGroup group(rest.begin(), std::ranges::upper_bound(rest, group_of(rest.front()), {}, group_of));
    std::vector<ComparisonRow*> may_win = rows_that_may_win(group);
    const bool has_excluded =
        std::ssize(may_win) + std::ranges::count(group, 0U, executions_run) < std::ssize(group);
    std::erase_if(may_win, [&](const ComparisonRow* row) {
      return comparison.unit_is_unused(*row) || row->stream.unknown_cost;
    });
    for (const auto& [criterion, name] : names_of(Criterion())) mark_best(group, may_win, criterion);
    comparison.verdicts.push_back(fmt::format("{}: {}", title_of(group.front()),
                                              verdict_on_group(comparison, group, may_win, has_excluded)));
    any_excluded |= has_excluded;
    rest = rest.subspan(group.size());
  }
  if (any_excluded)
    comparison.notes.emplace_back(
        "A row cannot be the best if it has more failed or wrong results than another.");
}

}  // namespace nnemu
