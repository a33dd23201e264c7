#include <fmt/core.h>

#include <cmath>

#include "emulator/analysis/compare/compare.h"
#include "emulator/report/text/table.h"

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
  out << ",passed\n";
  for (const ComparisonRow& row : comparison.rows) {
    for (const std::string& label : row.labels) out << csv_text(label) << ',';
    out << fmt::format("{},{},{},{}", csv_text(row.stream.name), row.stream.executions,
                       row.stream.plan.size(), row.cpu_operations());
    for (const Score& score : row.scores) out << ',' << csv_number(score.value);
    out << (row.passed ? ",true\n" : ",false\n");
  }
}

}  // namespace nnemu
