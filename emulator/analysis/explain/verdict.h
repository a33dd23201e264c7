#pragma once

#include "emulator/analysis/explain/advice/changes.h"

namespace nnemu {

// From a stream's trials and placement, fills in its verdict, diagnosis, derived figures and notes.
void conclude(const Subject& subject, const Report& report, StreamExplanation& stream);

}  // namespace nnemu
