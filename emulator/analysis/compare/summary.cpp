#include <algorithm>

#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/compare/details.h"
#include "emulator/base/text.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kUnlimitedWidth = 100'000;

bool is_count(Criterion criterion) { return unit_of(criterion).empty(); }

bool groups_by_stream(const ComparisonReport& comparison) {
  return comparison.verdicts.size() > 1 && comparison.has_several_streams();
}

// To save width, there is no column for p90, for a count that is 0 in every row, or for stream energy if
// there is only one stream.
bool is_worth_a_column(const ComparisonReport& comparison, Criterion criterion) {
  if (!is_shown_with_details(comparison, criterion)) return false;
  if (criterion == Criterion::kStreamEnergy && !groups_by_stream(comparison)) return false;
  return criterion != Criterion::kP90 && std::ranges::any_of(comparison.rows, [&](const ComparisonRow& row) {
           const std::optional<double>& value = row.scores[criterion].value;
           return value && (*value != 0 || !is_count(criterion));
         });
}

TextTable::Cell score_cell(Criterion criterion, const Score& score) {
  if (!score.value) return {"- ", Tone::kFaint};
  const bool is_bad = *score.value > 0 && (criterion == Criterion::kFailed || criterion == Criterion::kWrong);
  return {to_string(criterion, *score.value) + (score.best ? "*" : " "), is_bad       ? Tone::kBad
                                                                         : score.best ? Tone::kGood
                                                                                      : Tone::kPlain};
}

// Returns text such as "1/66". It shows whether a slow row is slow because its device got no operations.
std::string share_on_the_cpu(const ComparisonRow& row) {
  std::size_t operations = 0;
  const auto count = [&](const StreamReport& stream) {
    for (const StepReport& step : stream.plan) operations += step.operations.size();
  };
  count(row.stream);
  std::ranges::for_each(row.stream.stages, count);
  return operations == 0 ? "-" : fmt::format("{}/{}", row.cpu_operations(), operations);
}

std::string comparison_table(const ComparisonReport& comparison, const std::vector<Criterion>& shown,
                             const TextStyle& style) {
  const bool names_streams = groups_by_stream(comparison);
  std::vector<TextTable::Column> columns;
  if (names_streams) columns.push_back({"stream"});
  for (std::string& heading : axis_headings(comparison.axes)) columns.push_back({std::move(heading)});
  columns.push_back({"on CPU", TextTable::Align::kRight});
  for (const Criterion criterion : shown)
    columns.push_back({fmt::format("{} ", name_of(criterion)), TextTable::Align::kRight});
  columns.push_back({"expect", TextTable::Align::kRight});
  const std::vector<DetailColumn> details = detail_columns(comparison);
  for (const DetailColumn& detail : details)
    columns.push_back(
        {detail.heading, detail.is_number ? TextTable::Align::kRight : TextTable::Align::kLeft});

  TextTable table(std::move(columns));
  for (const ComparisonRow& row : comparison.rows) {
    std::vector<TextTable::Cell> cells(row.labels.begin(), row.labels.end());
    if (names_streams) cells.insert(cells.begin(), row.stream.name);
    cells.emplace_back(share_on_the_cpu(row));
    for (const Criterion criterion : shown) cells.push_back(score_cell(criterion, row.scores[criterion]));
    cells.emplace_back(row.passed ? "" : "FAILED", Tone::kBad);
    for (const DetailColumn& detail : details)
      cells.emplace_back(detail.cells[&row - comparison.rows.data()]);
    table.add(std::move(cells));
  }
  // The table may be wider than the terminal, which would leave its last column no room to wrap in.
  return table.render({.color = style.color, .width = kUnlimitedWidth});
}

}  // namespace

std::string summarize(const ComparisonReport& comparison, const TextStyle& style) {
  std::vector<Criterion> shown;
  std::vector<std::string> always_zero;
  for (const auto& [criterion, name] : names_of(Criterion())) {
    const auto is_zero = [&, criterion = criterion](const ComparisonRow& row) {
      return row.scores[criterion].value == 0;
    };
    if (is_worth_a_column(comparison, criterion)) {
      shown.push_back(criterion);
    } else if (is_count(criterion) && std::ranges::all_of(comparison.rows, is_zero)) {
      always_zero.emplace_back(name);
    }
  }
  const auto has_range = [](const ComparisonRow& row) { return row.stream.estimate.has_value(); };
  std::string legend = std::ranges::any_of(comparison.rows, has_range)
                           ? "* marks the best, if its lead is beyond the error."
                           : "* marks the best.";
  if (!always_zero.empty())
    legend += fmt::format(" In every row, {} {} 0.", joined(always_zero, " and "),
                          always_zero.size() == 1 ? "is" : "are");
  if (comparison.seed) legend += fmt::format(" All ran with seed {}.", *comparison.seed);

  std::string text =
      comparison_table(comparison, shown, style) + "\n" + style.paint(Tone::kFaint, legend) + "\n";
  for (const std::string& note : comparison.notes) text += style.paint(Tone::kFaint, printable(note)) + "\n";
  text += "\n";
  for (const std::string& verdict : comparison.verdicts) text += printable(verdict) + "\n";
  return text;
}

}  // namespace nnemu
