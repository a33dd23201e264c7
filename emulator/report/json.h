#pragma once

#include <ostream>

#include "emulator/report/report.h"

namespace nnemu {

// Each entry of a top-level list takes one line, so that the file suits grep and diff as well as jq.
void write_json(const Report& report, std::ostream& out);

}  // namespace nnemu
