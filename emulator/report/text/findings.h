#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

// A report's parts in plain words. The text may hold users' names as they are.
namespace nnemu {

// Sentences on why a stream's plan is as it is, by the stream's name.
using StreamNotes = std::map<std::string, std::vector<std::string>>;

struct Finding {
  std::string text;
  Tone tone = Tone::kWarning;
};

// Wrong values, failures and fallbacks with their causes, and how it fared after a driver died.
std::vector<Finding> findings_of(const StreamReport& stream);
// Incidents, leaks, and errors that no application was told of.
std::vector<Finding> findings_of(const DeviceReport& device);

struct RunFinding : Finding {
  std::string subject;  // A device, a stream, or a word such as "hang".
};
// Hangs and leaks, with the findings of every device and of these streams.
std::vector<RunFinding> findings_of(const Report& report, std::span<const StreamReport* const> streams);

std::string describe(const FaultReport& fault);         // "execute on npu, fail: GENERAL_FAILURE"
std::string describe_firing(const FaultReport& fault);  // "fired 3 times, first at 1.20 s"

}  // namespace nnemu
