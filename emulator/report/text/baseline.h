#pragma once

#include <string>
#include <vector>

#include "emulator/report/baseline_report.h"
#include "emulator/report/text/style.h"

// Puts a comparison with a baseline into words. Users' names in the text are not escaped.
namespace nnemu {

// The cells of a check's row in a table.
struct BaselineRow {
  std::string subject;  // The stream and the stage. It is empty for the whole run.
  std::string figure;
  std::string before;
  std::string after;
  std::string change;   // For example, "+12%".
  std::string verdict;  // For example, "regressed (p99=10%)".
  std::string detail;
  Tone tone = Tone::kPlain;
};
BaselineRow row_of(const BaselineCheck& check);

// Returns, for example, "p99 was 4.00 ms, and is now 6.00 ms (+50%): regressed (p99=10%)".
std::string describe(const BaselineCheck& check);
// Returns that sentence with the stream's name before it and the detail after it.
std::string describe_with_subject(const BaselineCheck& check);

// Returns the checks whose verdict is not "unchanged", with those that fail first.
std::vector<const BaselineCheck*> changed_checks(const BaselineReport& baseline);

// Returns, for example, "2 regressions against the baseline".
std::string describe_outcome(const BaselineReport& baseline);

// Returns the part of the summary that shows what changed. It is ready to print.
std::string summarize(const BaselineReport& baseline, const TextStyle& style);

}  // namespace nnemu
