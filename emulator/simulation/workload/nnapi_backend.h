#pragma once

#include <memory>

#include "emulator/simulation/workload/backend.h"

namespace nnemu {

// Returns the backend of a stream whose application gives its whole model to NNAPI.
std::unique_ptr<Backend> make_nnapi_backend(BackendContext context);

}  // namespace nnemu
