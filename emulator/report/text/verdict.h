#pragma once

#include <string>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

namespace nnemu {

// Says whether the run passed, and how far its values were checked, as in
// "PASSED. Every result equals the CPU reference, on 64 random inputs."
std::string describe_verdict(const Report& report, const TextStyle& style = {});

}  // namespace nnemu
