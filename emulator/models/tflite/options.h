#pragma once

#include "emulator/models/tflite/file.h"
#include "emulator/models/tflite/operators.h"

namespace nnemu::tflite {

// Decodes whichever table of options the operator has. Throws source::InvalidModel and source::TooLarge.
OperatorOptions read_options(const File& file, const fb::Operator& op);

}  // namespace nnemu::tflite
