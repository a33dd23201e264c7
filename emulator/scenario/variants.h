#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"

// Helpers for the commands that run several variants of one scenario.
namespace nnemu {

// Loads a scenario that will be compared with variants of itself. It runs in virtual time and does not share
// compilation caches with other runs. If a model has custom operators, whose values cannot be computed, this
// adds the override values=never to `source`. Throws InputError.
Scenario load_experiment(ScenarioSource& source, ModelCache& cache);

// Parses the source and applies its overrides, without validating the keys. Throws InputError.
reader::SharedNode document_of(const ScenarioSource& source, ModelCache* cache = nullptr);
// Loads a result of document_of(), which may have been changed since. `file` names it in messages. Throws
// InputError.
Scenario load_document(const reader::Node& document, const std::string& file, ModelCache& cache);

}  // namespace nnemu
