#include <fmt/core.h>

#include <cmath>

#include "emulator/analysis/compare/compare.h"
#include "emulator/base/text.h"

namespace nnemu {
namespace {

// Quotes a cell. Text that starts with =, +, - or @ gets a leading apostrophe, because a spreadsheet would
// run it as a formula even inside quotes.
std::string csv_text(std::string_view raw) {
  const std::string text = printable(raw);
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\" ") == std::string::npos ? cell : '"' + cell + '"';
}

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
