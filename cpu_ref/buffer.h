#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

#include "cpu_ref/kernel.h"

namespace nnemu::cpu {

// Rounds `bytes` up to a multiple of kBufferAlignment.
constexpr std::size_t aligned_size(std::size_t bytes) {
  return (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
}

// Aligned memory that grows on demand. It is not initialised, so pages that are never written use no memory.
class Buffer {
 public:
  Buffer() = default;
  // Allocates nothing yet. The first allocation will be large enough for `expected_bytes`.
  explicit Buffer(std::size_t expected_bytes) : expected_bytes_(expected_bytes) {}

  // Returns at least `bytes` of memory, and never null. Growing discards the contents. Throws std::bad_alloc
  // if all buffers of the process together would not fit in physical memory, because Linux would overcommit
  // and kill the process later.
  std::byte* reserve(std::size_t bytes) {
    if (bytes > capacity() || !memory_) grow(bytes);
    return memory_.get();
  }

  // Returns null before the first reserve().
  const std::byte* data() const { return memory_.get(); }
  std::size_t capacity() const { return memory_ ? memory_.get_deleter().bytes : 0; }

 private:
  struct Release {
    std::size_t bytes;
    void operator()(std::byte* memory) const;
  };

  void grow(std::size_t bytes);

  std::unique_ptr<std::byte, Release> memory_;
  std::size_t expected_bytes_ = 0;
};

// A bump allocator over one buffer. Requests that do not fit are allocated separately, and the next reset()
// grows the buffer to hold them.
class ScratchBuffer final : public Scratch {
 public:
  // Frees every allocation.
  void reset() {
    if (!overflow_.empty()) grow();
    taken_ = 0;
  }

 private:
  std::byte* take_bytes(std::size_t bytes) override;
  void grow();

  Buffer buffer_;
  // The size of buffer_, which is allocated on first use.
  std::size_t room_ = 0;
  // The bytes requested since the last reset(), including those in overflow_.
  std::size_t taken_ = 0;
  std::vector<Buffer> overflow_;
};

Status out_of_memory();

// Runs `work` and returns its status, or OUT_OF_MEMORY if an allocation fails.
template <class Work>
Status catch_out_of_memory(Work work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::length_error&) {
    return out_of_memory();
  }
}

// Returns true if a kernel may read elements of this size from this address. The size must be a power of two,
// and no element needs more alignment than a double.
inline bool is_aligned(const std::byte* data, std::size_t element_bytes) {
  return (reinterpret_cast<std::uintptr_t>(data) & (element_bytes - 1) & (alignof(double) - 1)) == 0;
}

}  // namespace nnemu::cpu
