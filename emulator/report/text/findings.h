#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

// Puts a report's findings and faults into words. Users' names in the text are not escaped.
namespace nnemu {

// Returns a sentence about the stream, device or run that has the finding. It starts in lower case.
std::string describe(const Finding& finding);

// Returns the sentences for those of the findings that have this topic.
std::vector<std::string> describe(std::span<const Finding> findings, FindingTopic topic);

struct FindingLine {
  std::string subject;  // A device, a stream, or a word such as "hang".
  std::string text;
  Tone tone = Tone::kWarning;
};
// Returns the lines of "What happened", for the run, every device and these streams.
std::vector<FindingLine> describe_events(const Report& report, std::span<const StreamReport* const> streams);

// Returns, for example, "execute on npu, fail: GENERAL_FAILURE".
std::string describe(const FaultReport& fault);
// Returns, for example, "fired 3 times, first at 1.20 s".
std::string describe_firing(const FaultReport& fault);

}  // namespace nnemu
