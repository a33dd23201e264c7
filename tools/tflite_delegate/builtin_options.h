#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "emulator/models/tflite/operators.h"

namespace nnemu::tflite {

// Decodes the C struct in which a running TFLite holds the options of a built-in operator. `stored` may be
// null. Returns nothing if the operator has options whose layout nnemu does not know.
std::optional<OperatorOptions> read_live_options(std::string_view operator_name, std::int32_t version,
                                                 const void* stored);

}  // namespace nnemu::tflite
