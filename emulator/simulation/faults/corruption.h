#pragma once

#include <span>

#include "emulator/base/random.h"
#include "emulator/scenario/fault_spec.h"

namespace nnemu {

// Spoils the values of one tensor, whatever their type. `previous` is what kStale puts in their place; where
// it runs out there are zeros.
void corrupt(Corrupt kind, const OperandType& type, std::span<std::byte> bytes, Random& random,
             std::span<const std::byte> previous = {});

}  // namespace nnemu
