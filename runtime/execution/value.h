#pragma once

#include <memory>

#include "runtime/device/request.h"

namespace nnemu {

class Memory;

// Where one input, output or boundary lives during a computation, and what is known of its shape.
struct Value {
  std::byte* data = nullptr;
  std::size_t length = 0;
  std::size_t padding = 0;
  Dimensions dimensions;
  std::shared_ptr<Memory> memory;  // Set if the application gave a memory object.
  ContentHash hash = ContentHash::kUnknown;
  bool is_set = false;  // The application has given it, if only as omitted.
  bool omitted = false;
  bool is_pointer = false;  // The application gave a plain pointer.
  bool sufficient = true;   // False for an output whose buffer proved too small.
};

}  // namespace nnemu
