#pragma once

#include <ostream>

#include "emulator/report/report.h"

namespace nnemu {

// Writes JUnit XML with a test case for each expectation. A fault that never fired is a skipped case.
void write_junit(const Report& report, std::ostream& out);

}  // namespace nnemu
