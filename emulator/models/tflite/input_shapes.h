#pragma once

#include <vector>

#include "emulator/models/model_sources.h"
#include "emulator/models/tflite/file.h"

namespace nnemu::tflite {

// The shape of each input of the main subgraph: the user's, or else the stored one. Throws InputError for a
// shape that the user gave wrongly.
std::vector<Dimensions> input_shapes(const File& file, const TfliteOptions& options);

// True if the file leaves the size of an input to the user, apart from its batch.
bool has_open_dimensions(const File& file);

}  // namespace nnemu::tflite
