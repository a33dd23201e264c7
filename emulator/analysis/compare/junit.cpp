#include "emulator/report/junit.h"

#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/compare/compare.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {

void write_junit(const ComparisonReport& comparison, std::ostream& out) {
  const std::vector<std::string> headings = axis_headings(comparison.axes);
  JunitSuite suite("compare");
  for (const ComparisonRow& row : comparison.rows) {
    std::string variant;
    for (std::size_t at = 0; at < row.labels.size(); ++at)
      append_part(variant, fmt::format("{}={}", headings[at], row.labels[at]));
    std::string figures;
    for (const auto& [criterion, name] : names_of(Criterion())) {
      if (const std::optional<double>& value = row.scores[criterion].value)
        append_part(figures, fmt::format("{} {}", name, to_string(criterion, *value)));
    }
    for (const ExpectationReport& expectation : row.expectations) {
      JunitSuite::Case test = junit_case_of(expectation);
      test.name += fmt::format(" [{}]", variant);
      test.details.push_back(figures);
      suite.add(test);
    }
  }
  suite.write(out);
}

}  // namespace nnemu
