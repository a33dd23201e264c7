#pragma once

#include "runtime/core/names.h"

namespace nnemu {

// For compilations with no explicit device list. Those with one are always kWithoutFallback.
enum class Partitioning { kOff, kWithFallback, kWithoutFallback };
Names<Partitioning> names_of(Partitioning);

enum class Partitioner { kAndroid, kFastest };
Names<Partitioner> names_of(Partitioner);

}  // namespace nnemu
