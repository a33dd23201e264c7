#pragma once

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/analysis/explain/trials.h"

namespace nnemu {

// Tries the changes, and fills in the stream's `cpu_alone`, `suggestions` and `headroom`, with a note on
// those that failed.
void advise(TrialRunner& runner, const Subject& subject, StreamExplanation& stream);

}  // namespace nnemu
