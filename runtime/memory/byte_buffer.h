#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace nnemu {

// A zero-initialised, aligned buffer. Untouched pages use no memory, so a model may declare huge tensors.
class ByteBuffer {
 public:
  static constexpr std::size_t kAlignment = 64;

  ByteBuffer() = default;
  // Throws std::bad_alloc.
  explicit ByteBuffer(std::size_t size);

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  std::unique_ptr<void, Free> block_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace nnemu
