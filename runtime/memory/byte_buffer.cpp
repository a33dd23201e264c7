#include "runtime/memory/byte_buffer.h"

#include <new>

namespace nnemu {

ByteBuffer::ByteBuffer(std::size_t size) : size_(size) {
  std::size_t room = size + kAlignment;
  if (room > size) block_.reset(std::calloc(room, 1));
  if (!block_) throw std::bad_alloc();
  void* start = block_.get();
  data_ = static_cast<std::byte*>(std::align(kAlignment, size, start, room));
}

}  // namespace nnemu
