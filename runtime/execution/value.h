#pragma once

#include <memory>

#include "runtime/device/request.h"

namespace nnemu {

class Memory;

// The buffer and the known shape of one input, output or boundary value during a computation.
struct Value {
  // It is null if the value is omitted, or is in memory that a driver owns or that cannot be mapped.
  std::byte* data = nullptr;
  std::size_t length = 0;
  // The number of spare bytes that the buffer has after the first `length`.
  std::size_t padding = 0;
  Dimensions dimensions;
  std::shared_ptr<Memory> memory;  // It is set if the application gave a memory object.
  ContentHash hash = ContentHash::kUnknown;
  bool is_set = false;  // The application has set this argument, possibly as omitted.
  bool omitted = false;
  bool is_pointer = false;  // The application gave a plain pointer.
  bool sufficient = true;   // It is false for an output whose buffer was too small.
};

}  // namespace nnemu
