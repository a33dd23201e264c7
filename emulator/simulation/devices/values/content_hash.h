#pragma once

#include <span>

#include "cpu_ref/math/numerics.h"
#include "runtime/device/request.h"

namespace nnemu {

// Never returns ContentHash::kUnknown.
ContentHash hash_of(std::span<const std::byte> bytes);
// Returns equal hashes for numerics that give the same results. The argument must come from
// Numerics::for_model().
ContentHash hash_of(const cpu::Numerics& numerics);

}  // namespace nnemu
