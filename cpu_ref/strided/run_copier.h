#pragma once

#include <cstddef>
#include <cstring>

namespace nnemu::cpu {

// Longer runs are copied by calling memcpy.
inline constexpr std::size_t kLongestInlineRun = 128;

// Copies a run of kPiece to 2 * kPiece bytes as its first and its last piece, which may overlap.
template <std::size_t kPiece>
auto two_piece_copier(std::size_t bytes) {
  return [last = bytes - kPiece](const std::byte* from, std::byte* to) {
    std::memcpy(to, from, kPiece);
    std::memcpy(to + last, from + last, kPiece);
  };
}

template <std::size_t kBytes>
auto one_piece_copier() {
  return [](const std::byte* from, std::byte* to) { std::memcpy(to, from, kBytes); };
}

// Calls `loop` with a function (from, to) that copies `bytes` bytes. `bytes` must be above 0. A call to
// memcpy costs more than copying a short run, so the method is chosen once, outside the loop.
template <class Loop>
void with_run_copier(std::size_t bytes, const Loop& loop) {
  if (bytes == 1) return loop(one_piece_copier<1>());
  if (bytes == 4) return loop(one_piece_copier<4>());
  if (bytes < 4) return loop(two_piece_copier<2>(bytes));
  if (bytes <= 8) return loop(two_piece_copier<4>(bytes));
  if (bytes <= 16) return loop(two_piece_copier<8>(bytes));
  if (bytes <= 32) return loop(two_piece_copier<16>(bytes));
  if (bytes <= 64) return loop(two_piece_copier<32>(bytes));
  if (bytes <= kLongestInlineRun) return loop(two_piece_copier<kLongestInlineRun / 2>(bytes));
  return loop([bytes](const std::byte* from, std::byte* to) { std::memcpy(to, from, bytes); });
}

}  // namespace nnemu::cpu
