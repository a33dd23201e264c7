#pragma once

#include <span>

#include "emulator/base/random.h"
#include "emulator/scenario/fault_spec.h"

namespace nnemu {

// Corrupts the values of one tensor of any type. Corrupt::kStale replaces them with `previous`, padded with
// zeros.
void corrupt(Corrupt kind, const OperandType& type, std::span<std::byte> bytes, Random& random,
             std::span<const std::byte> previous = {});

}  // namespace nnemu
