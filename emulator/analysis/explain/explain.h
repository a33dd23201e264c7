#pragma once

#include <cstdint>
#include <functional>
#include <ostream>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/style.h"

// `nnemu explain` runs a scenario to find where each operation or node went and why. It then simulates
// changes that might help, and ranks them.
namespace nnemu {

struct ExplainOptions {
  std::vector<std::string> streams;  // If it is empty, the first few streams are explained.
  unsigned threads = 1;              // The result does not depend on the number of threads.
  // Receives the number of trials so far. It is never called by two threads at once.
  std::function<void(std::uint64_t)> progress;
};

// Runs the scenario unchanged, and then with each change that might help. Throws InputError.
Explanation explain(const ScenarioSource& source, const ExplainOptions& options = {});

// Returns the text output, which fills about one screen for each stream.
std::string summarize(const Explanation& explanation, const TextStyle& style = {});
void write_json(const Explanation& explanation, std::ostream& out);

// Returns arguments such as "--set 'workload.app.devices=[npu]'", quoted for a POSIX shell.
std::string to_arguments(const std::vector<Override>& overrides);
// Returns sentences on the time to the first result and the cost of compiling, or nothing if there is no
// result.
std::string describe_start(const StreamExplanation& stream);
// Returns text such as "12.0 ms -> 3.00 ms (-75%)".
std::string describe_gain(const Suggestion& suggestion);

}  // namespace nnemu
