#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/compare/details.h"
#include "emulator/report/json_document.h"

namespace nnemu {
namespace report_json {

void fields(const ComparisonRow& row, auto& field) {
  field("labels", row.labels);
  field("stream", row.stream.name);
  field("executions", row.stream.executions);
  field("steps", row.steps());
  field("cpu_operations", row.cpu_operations());
  std::vector<std::string> best;
  for (const auto& [criterion, name] : names_of(Criterion())) {
    field(field_name(criterion).c_str(), row.scores[criterion].value);
    if (row.scores[criterion].best) best.push_back(field_name(criterion));
  }
  field("best", best);
  field("passed", row.passed);
  field("estimate_ns", row.stream.estimate);
  field("caveats", row.stream.caveats);
  for (const auto& [name, value] : extra_figures(row)) field(name, value);
  field("power_is_guessed", row.power.is_guessed);
}

void fields(const ComparisonReport& comparison, auto& field) {
  field("seed", comparison.seed);
  field("axes", comparison.axes);
  field("rows", comparison.rows);
  field("verdicts", comparison.verdicts);
  field("notes", comparison.notes);
}

}  // namespace report_json

void write_json(const ComparisonReport& comparison, std::ostream& out) {
  report_json::write_document(comparison, out);
}

}  // namespace nnemu
