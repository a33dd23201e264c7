#pragma once

#include <cstddef>

// Each execution creates about six coroutine frames. A thread keeps a few freed frames of each size for
// reuse, which costs a quarter of what malloc and free do.
namespace nnemu {

void* allocate_frame(std::size_t bytes);
void free_frame(void* frame, std::size_t bytes) noexcept;

}  // namespace nnemu
