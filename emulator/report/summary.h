#pragma once

#include <string>

#include "emulator/report/report.h"
#include "emulator/report/text/style.h"

namespace nnemu {

// The report for people: about one screen, with only the parts that apply.
std::string summarize(const Report& report, const TextStyle& style = {});

}  // namespace nnemu
