#include <algorithm>

#include "emulator/analysis/compare/comparison.h"
#include "emulator/analysis/compare/details.h"
#include "emulator/report/html/page.h"
#include "emulator/report/html/pages.h"
#include "emulator/report/html/time_table.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu::html {
namespace {

std::vector<Table::Column> label_columns(const ComparisonReport& comparison) {
  std::vector<Table::Column> columns;
  for (const std::string& axis : comparison.axes) columns.push_back({axis});
  columns.push_back({"stream"});
  return columns;
}

std::vector<Cell> label_cells(const ComparisonRow& row, bool with_stream) {
  std::vector<Cell> cells;
  cells.reserve(row.labels.size() + 1);
  for (const std::string& label : row.labels) cells.push_back({label, Tone::kHeading});
  cells.push_back({with_stream ? row.stream.name : ""});
  return cells;
}

void add_score_column(Table& table, const ComparisonReport& comparison, Criterion criterion) {
  double largest = 0;
  for (const ComparisonRow& row : comparison.rows)
    largest = std::max(largest, row.scores[criterion].value.value_or(0));
  if (largest == 0 || !is_shown_with_details(comparison, criterion)) return;

  std::string heading(name_of(criterion));
  std::ranges::replace(heading, '_', ' ');
  if (criterion == Criterion::kEnergy) heading = "estimated energy of the run";
  table.columns.push_back({heading, Table::Style::kNumber});
  for (std::size_t at = 0; at < comparison.rows.size(); ++at) {
    const auto& [value, best] = comparison.rows[at].scores[criterion];
    table.rows[at].push_back(
        value ? Cell{to_string(criterion, *value), best ? Tone::kGood : Tone::kPlain, {*value / largest}}
              : Cell());
  }
}

Table scores_table(const ComparisonReport& comparison) {
  Table table{.columns = label_columns(comparison),
              .note =
                  "In a column with bars, lower is better, and the best value is in bold unless its lead is "
                  "within the error. "
                  "Columns that are all zero are omitted."};
  for (const std::string& note : comparison.notes) table.note += " " + note;
  const bool with_stream = comparison.has_several_streams();
  for (const ComparisonRow& row : comparison.rows) table.rows.push_back(label_cells(row, with_stream));
  for (const auto& criterion : names_of(Criterion{})) add_score_column(table, comparison, criterion.value);
  for (const DetailColumn& detail : detail_columns(comparison)) {
    table.columns.push_back(
        {detail.heading, detail.is_number ? Table::Style::kNumber : Table::Style::kSentence});
    for (std::size_t at = 0; at < comparison.rows.size(); ++at) table.rows[at].push_back({detail.cells[at]});
  }
  table.columns.push_back({"expectations"});
  for (std::size_t at = 0; at < comparison.rows.size(); ++at)
    table.rows[at].push_back({comparison.rows[at].passed ? "" : "FAILED", Tone::kBad});
  return table;
}

Table failed_expectations_table(const ComparisonReport& comparison) {
  Table table{.title = "Failed expectations", .columns = label_columns(comparison)};
  table.columns.insert(table.columns.end(), {{"expected"}, {"result", Table::Style::kSentence}});
  for (const ComparisonRow& row : comparison.rows) {
    for (const ExpectationReport& expectation : row.expectations) {
      if (expectation.held) continue;
      std::vector<Cell>& cells = table.rows.emplace_back(label_cells(row, true));
      cells.back().text = expectation.stream;
      cells.insert(cells.end(), {{to_string(expectation), Tone::kBad}, {describe_actual(expectation)}});
    }
  }
  return table;
}

Table variant_times_table(const ComparisonReport& comparison) {
  const bool with_stream = comparison.has_several_streams();
  std::vector<TimeRow> rows;
  for (const ComparisonRow& row : comparison.rows) {
    if (row.stream.latency.samples > 0)
      rows.push_back(
          {.labels = label_cells(row, with_stream), .time = row.stream.time, .hung = row.stream.hung});
  }
  Table table = time_table("Where the time went", label_columns(comparison), std::move(rows));
  table.note = "The mean for each execution that returned a result, within its steps.";
  return table;
}

Table plans_table(const ComparisonReport& comparison) {
  Table table{.title = "Plans", .columns = label_columns(comparison)};
  table.columns.insert(table.columns.end(), {{"stage"}, {"steps", Table::Style::kSentence}});
  const bool with_stream = comparison.has_several_streams();
  const auto add = [&](const ComparisonRow& row, const std::string& stage, const StreamReport& ran) {
    std::vector<Cell>& cells = table.rows.emplace_back(label_cells(row, with_stream));
    cells.push_back({stage});
    cells.push_back(ran.plan.empty() ? Cell{"none", Tone::kBad}
                                     : Cell{describe_plan(ran.plan, ran.framework)});
  };
  for (const ComparisonRow& row : comparison.rows) {
    if (row.stream.stages.empty()) add(row, "", row.stream);
    for (const StreamReport& stage : row.stream.stages) {
      if (!stage.model.empty()) add(row, stage.name, stage);
    }
  }
  return table;
}

}  // namespace
}  // namespace nnemu::html

void nnemu::write_html(const ComparisonReport& comparison, std::ostream& out) {
  html::Page page("compare", "By " + joined(comparison.axes, " and "),
                  comparison.seed ? fmt::format("seed {}", *comparison.seed) : "");
  for (const std::string& verdict : comparison.verdicts) page.add_verdict(Tone::kPlain, verdict);
  page.add(html::scores_table(comparison));
  page.add(html::failed_expectations_table(comparison));
  page.add(html::variant_times_table(comparison));
  page.add(html::plans_table(comparison));
  page.finish(out);
}
