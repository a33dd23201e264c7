#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// Parses the source and applies its overrides, without validating the keys. Throws InputError.
reader::SharedNode document_of(const ScenarioSource& source, ModelCache* cache = nullptr);

}  // namespace nnemu
