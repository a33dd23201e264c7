#include "runtime/memory/byte_buffer.h"

#include <new>

namespace nnemu {

ByteBuffer::ByteBuffer(std::size_t size) : size_(size) {
  std::size_t capacity = size + kAlignment;
  // The condition is false only if the addition overflowed.
  if (capacity > size) block_.reset(std::calloc(capacity, 1));
  if (!block_) throw std::bad_alloc();
  void* start = block_.get();
  data_ = static_cast<std::byte*>(std::align(kAlignment, size, start, capacity));
}

}  // namespace nnemu
