#include <cmath>

#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/compare/details.h"
#include "emulator/report/text/table.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

std::string csv_number(const std::optional<double>& value) {
  if (!value) return {};
  return *value == std::trunc(*value) ? fmt::format("{:.0f}", *value) : fmt::format("{}", *value);
}

}  // namespace

void write_csv(const ComparisonReport& comparison, std::ostream& out) {
  for (const std::string& axis : comparison.axes) out << csv_text(axis) << ',';
  out << "stream,executions,steps,cpu_operations";
  for (const auto& [criterion, name] : names_of(Criterion())) out << ',' << field_name(criterion);
  out << ",passed,estimate_low_ns,estimate_high_ns";
  for (const ExtraFigure& figure : extra_figures({})) out << ',' << figure.name;
  out << ",basis,power_is_guessed\n";
  for (const ComparisonRow& row : comparison.rows) {
    for (const std::string& label : row.labels) out << csv_text(label) << ',';
    out << fmt::format("{},{},{},{}", csv_text(row.stream.name), row.stream.executions, row.steps(),
                       row.cpu_operations());
    for (const Score& score : row.scores) out << ',' << csv_number(score.value);
    const std::optional<Estimate>& estimate = row.stream.estimate;
    out << fmt::format(",{},", row.passed)
        << (estimate ? fmt::format("{},{}", estimate->low.count(), estimate->high.count()) : ",");
    for (const ExtraFigure& figure : extra_figures(row)) out << ',' << csv_number(figure.value);
    out << fmt::format(",{},{}\n", csv_text(describe_basis(comparison, row)), row.power.is_guessed);
  }
}

}  // namespace nnemu
