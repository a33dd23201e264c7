#pragma once

#include <atomic>
#include <span>

namespace nnemu {

// Holds a path, or null, in a form that a signal handler can read.
using PathSlot = std::atomic<const char*>;

// Stores `after` in the first slot that holds `before`. Returns false if no slot holds it.
inline bool replace_path(std::span<PathSlot> slots, const char* before, const char* after) {
  for (PathSlot& slot : slots) {
    const char* expected = before;
    if (slot.load() == before && slot.compare_exchange_strong(expected, after)) return true;
  }
  return false;
}

}  // namespace nnemu
