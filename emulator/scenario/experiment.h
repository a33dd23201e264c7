#pragma once

#include "emulator/scenario/load.h"

namespace nnemu {

// Loads a scenario that will be compared with variants of itself. It runs in virtual time and does not share
// compilation caches with other runs. If a model has custom operators, whose values cannot be computed, this
// adds the override values=never to `source`. Throws InputError.
Scenario load_experiment(ScenarioSource& source, ModelCache& cache);

}  // namespace nnemu
