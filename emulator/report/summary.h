#pragma once

#include <map>
#include <string>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

namespace nnemu {

// Sentences on why a stream's plan is as it is, by the stream's name.
using StreamNotes = std::map<std::string, std::vector<std::string>>;

// The report for people: about one screen, with only the parts that apply.
std::string summarize(const Report& report, const TextStyle& style = {}, const StreamNotes& notes = {});
// Its last line: "PASSED. Every result equals the CPU reference."
std::string describe_verdict(const Report& report);

}  // namespace nnemu
