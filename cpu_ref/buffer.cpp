#include "cpu_ref/buffer.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <new>

namespace nnemu::cpu {
namespace {

std::atomic<std::size_t> bytes_in_buffers = 0;

// Buffers may use three quarters of the machine's physical memory.
std::size_t buffer_limit() {
  static const auto kLimit =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 4 * 3 * sysconf(_SC_PAGESIZE));
  return kLimit;
}

}  // namespace

void Buffer::Release::operator()(std::byte* memory) const {
  operator delete(memory, std::align_val_t{kBufferAlignment});
  bytes_in_buffers -= bytes;
}

void Buffer::grow(std::size_t bytes) {
  memory_.reset();
  // Limit the preallocation, because a declared size may be huge and its operation may never run.
  constexpr std::size_t kMaxPreallocation = 64 << 20;
  bytes = std::max({bytes, std::min(expected_bytes_, kMaxPreallocation), std::size_t{1}});
  if (bytes > buffer_limit() || bytes_in_buffers + bytes > buffer_limit()) throw std::bad_alloc();
  memory_ = {static_cast<std::byte*>(operator new(bytes, std::align_val_t{kBufferAlignment})),
             Release{bytes}};
  bytes_in_buffers += bytes;
}

std::byte* ScratchBuffer::take_bytes(std::size_t bytes) {
  if (bytes > buffer_limit()) throw std::bad_alloc();
  const std::size_t start = taken_;
  const std::size_t end = start + aligned_size(bytes);
  std::byte* piece = end <= room_ ? buffer_.reserve(room_) + start : overflow_.emplace_back().reserve(bytes);
  taken_ = end;
  return piece;
}

void ScratchBuffer::grow() {
  overflow_.clear();
  room_ = std::max(room_, taken_);
}

Status out_of_memory() { return failure(ResultCode::kOutOfMemory, "there is not enough memory"); }

}  // namespace nnemu::cpu
