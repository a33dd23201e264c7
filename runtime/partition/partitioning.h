#pragma once

#include "runtime/core/names.h"

namespace nnemu {

// The mode of compilations without an explicit device list. Those with a list always use kWithoutFallback.
enum class Partitioning { kOff, kWithFallback, kWithoutFallback };
Names<Partitioning> names_of(Partitioning);

enum class Partitioner { kAndroid, kFastest };
Names<Partitioner> names_of(Partitioner);

}  // namespace nnemu
