#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

// A report's parts in plain words. The text may hold users' names as they are.
namespace nnemu {

struct Finding {
  std::string text;
  Tone tone = Tone::kWarning;
};

// Wrong values, failures and fallbacks with their causes, and how it fared after a driver died.
std::vector<Finding> findings_of(const StreamReport& stream);
// Incidents, leaks, and errors that no application was told of.
std::vector<Finding> findings_of(const DeviceReport& device);

std::string describe(const FaultReport& fault);         // "execute on npu, fail: GENERAL_FAILURE"
std::string describe_firing(const FaultReport& fault);  // "fired 3 times, first at 1.20 s"

}  // namespace nnemu
