#pragma once

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/models/model_cache.h"

namespace nnemu::reader {

// A stream's `inputs`, listed in the model's order or keyed by name. For random values `inputs` is null, and
// so is the result. `stream` is the place for messages about that.
ModelCache::Inputs read_stream_inputs(const Node* inputs, const LoadedModel& model, const Node& stream,
                                      ModelCache& cache);

}  // namespace nnemu::reader
