#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// The source as YAML with its overrides applied, not yet checked. Throws InputError.
reader::SharedNode document_of(const ScenarioSource& source, ModelCache* cache = nullptr);

}  // namespace nnemu
