#pragma once

#include "emulator/analysis/compare/comparison.h"

namespace nnemu {

// Brings the rows that compete together, marks the best scores and writes the verdicts.
void rank_rows(ComparisonReport& comparison, bool all_compete);

}  // namespace nnemu
