#pragma once

#include <ostream>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/style.h"

namespace nnemu {

struct ExplainOptions {
  std::vector<std::string> streams;  // Empty: the first few.
  unsigned threads = 1;              // The result does not depend on it.
};

// Runs the scenario as it is, and then with each change that might help. Throws InputError.
Explanation explain(const ScenarioSource& source, const ExplainOptions& options = {});

// About a screen for each stream.
std::string summarize(const Explanation& explanation, const TextStyle& style = {});
void write_json(const Explanation& explanation, std::ostream& out);

// "--set 'workload.app.devices=[npu]'", quoted for a POSIX shell.
std::string to_arguments(const std::vector<Override>& overrides);
// "The first result comes after ...", and whether the wait is repaid. Empty if there is no result.
std::string describe_start(const StreamExplanation& stream);
// "12.0 ms -> 3.00 ms (-75%)"
std::string describe_gain(const Suggestion& suggestion);

}  // namespace nnemu
