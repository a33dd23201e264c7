#pragma once

#include <span>

#include "emulator/models/loaded_model.h"

namespace nnemu::source {

// Returns the graph that a model was lowered from. For a model that was built from NNAPI operations, it makes
// the graph that the same network would have as a .tflite file: each operation is one node with the same
// number, in TFLite's spelling and with TFLite's inputs. An operation for which TFLite has no operator, or
// none with those parameters, is a custom node under its NNAPI name, and still computes its values.
//
// `input_shapes` gives the shapes of the first inputs, if the model leaves them open. Any dimension that is
// still open becomes 1. Throws InputError.
SharedGraph graph_of(const LoadedModel& model, std::span<const Dimensions> input_shapes = {});

}  // namespace nnemu::source
