#pragma once

#include <array>
#include <cstdint>

namespace nnemu::cpu {

// The Philox4x32-10 generator from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2,
// 3" (2011). Android uses it too, so a key must give the same samples here as on a phone's CPU.
class Philox {
 public:
  using Block = std::array<std::uint32_t, 4>;

  Philox(std::uint64_t key, std::uint64_t stream) : key_(key), stream_(stream) {}

  // Returns the four random words at a position in the stream.
  Block block(std::uint64_t position) const {
    Block words = {low(position), high(position), low(stream_), high(stream_)};
    std::array key = {low(key_), high(key_)};
    for (int round = 0; round < 10; ++round) {
      const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
      const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
      words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1], low(first)};
      key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return words;
  }

  // Returns the next number in [0, 1), made from 52 bits of half a block.
  double uniform() {
    const std::size_t word = draws_ % 2 * 2;
    if (word == 0) words_ = block(draws_ / 2);
    ++draws_;
    return static_cast<double>(std::uint64_t{words_[word] & 0xFFFFF} << 32 | words_[word + 1]) * 0x1p-52;
  }

 private:
  static std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
  static std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

  std::uint64_t key_;
  std::uint64_t stream_;
  std::uint64_t draws_ = 0;
  Block words_{};
};

}  // namespace nnemu::cpu
