#pragma once

#include "runtime/core/names.h"

// This has its own header because the test kit's public API needs it, and the events are internal.
namespace nnemu {

// Says how an execution ended. It is wrong if it reported success, but its values are out of tolerance.
enum class Outcome { kOk, kWrong, kFailed, kStuck };
Names<Outcome> names_of(Outcome);

}  // namespace nnemu
