#pragma once

#include <memory>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/models/model_cache.h"
#include "emulator/scenario/stream_spec.h"

namespace nnemu::reader {

struct StreamInputs {
  ModelCache::Inputs tensors;
  std::shared_ptr<const InputSamples> samples;
};

// Reads a stream's `inputs`, which are listed in the model's order or keyed by name, or are a folder of
// samples. For random values `inputs` is null, and so are the results. `stream` is the place for messages
// about that.
StreamInputs read_stream_inputs(const Node* inputs, const LoadedModel& model, const Node& stream,
                                ModelCache& cache);

}  // namespace nnemu::reader
