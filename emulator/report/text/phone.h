#pragma once

#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/report/text/findings.h"

// Puts a report's error ranges, energy, battery and temperature into words.
namespace nnemu {

// Returns the range of a real phone's latency and the caveats, as one line each.
std::vector<std::string> describe_estimate(const StreamReport& stream);

// Returns one line each for the energy, the battery and the temperature. There are none unless the scenario
// describes a phone, a battery or a temperature.
std::vector<FindingLine> describe_power(const Report& report);

}  // namespace nnemu
