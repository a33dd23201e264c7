#pragma once

#include <span>

#include "runtime/device/request.h"

namespace nnemu {

// Never Stamp::kUnknown.
Stamp stamp_of(std::span<const std::byte> bytes);

}  // namespace nnemu
