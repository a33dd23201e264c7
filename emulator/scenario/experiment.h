#pragma once

#include "emulator/scenario/load.h"

namespace nnemu {

// Loads a scenario to be run beside variants of itself: in virtual time, and with compilation caches of its
// own. If a model has operators that NNAPI lacks, `source` gains values=never. Throws InputError.
Scenario load_experiment(ScenarioSource& source, ModelCache& cache);

}  // namespace nnemu
