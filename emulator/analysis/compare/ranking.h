#pragma once

#include "emulator/analysis/compare/comparison.h"

namespace nnemu {

// Groups the rows that are compared with each other, marks the best scores and writes the verdicts.
void rank_rows(ComparisonReport& comparison, bool all_compete);

}  // namespace nnemu
