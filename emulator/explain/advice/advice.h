#pragma once

#include "emulator/explain/advice/changes.h"
#include "emulator/explain/trials.h"

namespace nnemu {

// Tries the changes, and fills in the stream's `cpu_alone`, `suggestions` and `headroom`, with a note on
// those that failed.
void advise(TrialRunner& runner, const Subject& subject, StreamExplanation& stream);

}  // namespace nnemu
