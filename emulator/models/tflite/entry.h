#pragma once

#include "emulator/models/model_sources.h"
#include "emulator/models/tflite/file.h"

// Applies the user's choice of a signature and of input shapes. A wrong choice throws InputError.
namespace nnemu::tflite {

// Returns the subgraph to run.
source::SubgraphIndex choose_entry(const source::Graph& graph, const ModelOptions& options);

void resize_inputs(source::Graph& graph, const File& file, const ModelOptions& options);

// Returns true if the file leaves the size of an input to the user, apart from its batch.
bool has_open_dimensions(const File& file, source::SubgraphIndex entry);

}  // namespace nnemu::tflite
