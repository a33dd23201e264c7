#pragma once

#include <string>

#include "emulator/report/report.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/verdict.h"

namespace nnemu {

// Returns the report as text for people. The verdict comes first and then its reasons, with only the parts
// that apply.
std::string summarize(const Report& report, const TextStyle& style = {});
// Returns, for example, "seed 7, 10.1 s of virtual time".
std::string describe_run(const Report& report);

}  // namespace nnemu
