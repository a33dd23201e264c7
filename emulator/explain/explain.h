#pragma once

#include <ostream>

#include "emulator/explain/explanation.h"
#include "emulator/report/text/style.h"

namespace nnemu {

// Runs the scenario as it is, and then with each change that might help. The result does not depend on the
// number of threads, of which 0 means one for each core. Throws InputError.
Explanation explain(const ScenarioSource& source, unsigned threads = 0);

// About a screen for each stream.
std::string summarize(const Explanation& explanation, const TextStyle& style = {});
void write_json(const Explanation& explanation, std::ostream& out);

// "--set 'workload.app.devices=[npu]'", quoted for a POSIX shell.
std::string to_arguments(const std::vector<Override>& overrides);
// "3 CONV_2D, ADD": the commonest kinds among these positions in placement.operations.
std::string describe_operations(const PlacementReport& placement, const std::vector<std::size_t>& operations);

}  // namespace nnemu
