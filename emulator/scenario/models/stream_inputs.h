#pragma once

#include <memory>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/models/model_cache.h"
#include "emulator/scenario/stream_spec.h"

namespace nnemu::reader {

// The values for StreamSpec::inputs and StreamSpec::input_samples, which describe their layout.
struct StreamInputs {
  ModelCache::Inputs tensors;
  std::shared_ptr<const InputSamples> samples;
};

// Reads a stream's `inputs`: a list in the model's order, a mapping by name, or a folder of samples. If
// `inputs` is null, the stream uses random values and both results are null. Errors about random values are
// reported at `stream`.
StreamInputs read_stream_inputs(const Node* inputs, const LoadedModel& model, const Node& stream,
                                ModelCache& cache);

}  // namespace nnemu::reader
