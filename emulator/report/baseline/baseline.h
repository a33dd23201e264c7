#pragma once

#include <filesystem>

#include "emulator/report/baseline/thresholds.h"
#include "emulator/report/report.h"

// emulator/report/baseline compares a run with an earlier report, the baseline, to find regressions.
namespace nnemu {

// Reads the parts of a JSON report that a comparison uses. The report may come from any version of nnemu that
// writes format 1. Throws InputError.
Report read_baseline(const std::filesystem::path& file);

// Streams are matched by name. Counts and energy are compared for each execution, so the two runs may differ
// in length.
BaselineReport compare_with_baseline(const Report& before, const Report& after, const Thresholds& thresholds);

}  // namespace nnemu
