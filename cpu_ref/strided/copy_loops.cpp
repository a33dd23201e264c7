#include "cpu_ref/strided/copy_loops.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu_ref/strided/run_copier.h"

namespace nnemu::cpu {
namespace {

using CopyPlane = StridedCopy::Plane;

// Every supported processor has vector registers of this size, so no run-time dispatch is needed.
constexpr std::ptrdiff_t kRegisterBytes = 16;

template <class Lane>
struct Register {
  static constexpr std::ptrdiff_t kLanes = kRegisterBytes / sizeof(Lane);
  [[gnu::vector_size(kRegisterBytes)]] Lane lanes;
};

enum class Shuffle { kInterleave, kSeparate };

// Returns one half of a shuffle of `a` and `b`. kInterleave alternates their lanes. kSeparate is the inverse,
// and puts the even lanes before the odd ones.
template <Shuffle kShuffle, std::size_t kHalf, class Lane, std::size_t... kIndex>
Register<Lane> shuffle_pair(Register<Lane> a, Register<Lane> b, std::index_sequence<kIndex...>) {
  constexpr std::size_t kLanes = sizeof...(kIndex);
  return {__builtin_shufflevector(
      a.lanes, b.lanes,
      (kShuffle == Shuffle::kInterleave ? kHalf * kLanes / 2 + kIndex / 2 + kIndex % 2 * kLanes
                                        : 2 * kIndex + kHalf)...)};
}

// Applies a perfect shuffle to the n lanes of some registers, in which lane i moves to 2i mod (n - 1).
// Interleaving k times transposes a matrix of 2^k rows, and separating k times transposes one of 2^k columns.
template <Shuffle kShuffle, class Lane, std::size_t kCount>
[[gnu::always_inline]] inline void shuffle_registers(std::array<Register<Lane>, kCount>& registers) {
  constexpr auto kLanes = std::make_index_sequence<Register<Lane>::kLanes>();
  const auto before = registers;
#pragma GCC unroll 8
  for (std::size_t pair = 0; pair < kCount / 2; ++pair) {
    const std::array apart = {pair, pair + kCount / 2};
    const std::array together = {2 * pair, 2 * pair + 1};
    const auto [from_a, from_b] = kShuffle == Shuffle::kInterleave ? apart : together;
    const auto [to_a, to_b] = kShuffle == Shuffle::kInterleave ? together : apart;
    registers[to_a] = shuffle_pair<kShuffle, 0>(before[from_a], before[from_b], kLanes);
    registers[to_b] = shuffle_pair<kShuffle, 1>(before[from_a], before[from_b], kLanes);
  }
}

// Loads kLines lines of kWidth registers, transposes them as a matrix that has one side as long as a line,
// and stores the result as lines.
template <class Lane, Shuffle kShuffle, std::ptrdiff_t kLines, std::ptrdiff_t kWidth>
void transpose_tile(const std::byte* from, std::ptrdiff_t from_step, std::byte* to, std::ptrdiff_t to_step) {
  constexpr std::ptrdiff_t kCount = kLines * kWidth;
  constexpr std::ptrdiff_t kSide = kWidth * Register<Lane>::kLanes;
  const auto offset = [](std::ptrdiff_t index, std::ptrdiff_t step) {
    return index / kWidth * step + index % kWidth * kRegisterBytes;
  };
  std::array<Register<Lane>, kCount> registers;
#pragma GCC unroll 16
  for (std::ptrdiff_t index = 0; index < kCount; ++index)
    std::memcpy(&registers[index], from + offset(index, from_step), kRegisterBytes);
#pragma GCC unroll 5
  for (std::ptrdiff_t side = 1; side < kSide; side *= 2) shuffle_registers<kShuffle>(registers);
#pragma GCC unroll 16
  for (std::ptrdiff_t index = 0; index < kCount; ++index)
    std::memcpy(to + offset(index, to_step), &registers[index], kRegisterBytes);
}

// The last tile of a row or column is shifted back to fit, so it copies some elements twice.
template <class Lane>
void transpose_by_tiles(const CopyPlane& plane, const std::byte* from, std::byte* to) {
  constexpr std::ptrdiff_t kSide = Register<Lane>::kLanes;
  // This many columns are processed together, so that their source lines stay in the cache.
  constexpr std::ptrdiff_t kBand = 64;
  const auto [rows, columns, run] = plane;
  for (std::ptrdiff_t band = 0; band < columns.count; band += kBand) {
    const std::ptrdiff_t band_end = std::min(band + kBand, columns.count);
    for (std::ptrdiff_t next_row = 0; next_row < rows.count; next_row += kSide) {
      const std::ptrdiff_t row = std::min(next_row, rows.count - kSide);
      for (std::ptrdiff_t next_column = band; next_column < band_end; next_column += kSide) {
        const std::ptrdiff_t column = std::min(next_column, columns.count - kSide);
        transpose_tile<Lane, Shuffle::kInterleave, kSide, 1>(from + row * run + column * columns.from,
                                                             columns.from, to + row * rows.to + column * run,
                                                             rows.to);
      }
    }
  }
}

// Transposes between pixels with a few channels, such as RGB, and one line for each channel. kInterleave
// produces the lines.
template <class Lane, Shuffle kShuffle, std::ptrdiff_t kChannels>
void transpose_pixels(const CopyPlane& plane, const std::byte* from, std::byte* to) {
  constexpr std::ptrdiff_t kPixels = 2 * Register<Lane>::kLanes;
  constexpr std::ptrdiff_t kLine = 2 * kRegisterBytes;
  constexpr bool kToLines = kShuffle == Shuffle::kInterleave;
  const StridedCopy::Loop pixels = kToLines ? plane.columns : plane.rows;
  const std::ptrdiff_t from_step = kToLines ? kLine : plane.columns.from;
  const std::ptrdiff_t to_step = kToLines ? plane.rows.to : kLine;
  for (std::ptrdiff_t next = 0; next < pixels.count; next += kPixels) {
    const std::ptrdiff_t pixel = std::min(next, pixels.count - kPixels);
    transpose_tile<Lane, kShuffle, kChannels, 2>(from + pixel * pixels.from, from_step,
                                                 to + pixel * pixels.to, to_step);
  }
}

template <class Lane, Shuffle kShuffle>
PlaneCopier find_pixel_transposer(std::ptrdiff_t channels) {
  if (channels == 2) return transpose_pixels<Lane, kShuffle, 2>;
  if (channels == 3) return transpose_pixels<Lane, kShuffle, 3>;
  return channels == 4 ? transpose_pixels<Lane, kShuffle, 4> : nullptr;
}

template <class Lane>
PlaneCopier find_transposer_of(const CopyPlane& plane) {
  constexpr std::ptrdiff_t kSide = Register<Lane>::kLanes;
  const auto [rows, columns, run] = plane;
  if (std::min(rows.count, columns.count) >= kSide) return transpose_by_tiles<Lane>;
  if (columns.count >= 2 * kSide && columns.from == rows.count * run)
    return find_pixel_transposer<Lane, Shuffle::kInterleave>(rows.count);
  if (rows.count >= 2 * kSide && rows.to == columns.count * run)
    return find_pixel_transposer<Lane, Shuffle::kSeparate>(columns.count);
  return nullptr;
}

// Fills `total` bytes with copies of a run.
void repeat_run(const std::byte* from, std::ptrdiff_t run, std::byte* to, std::ptrdiff_t total) {
  // A run whose bytes are all equal, such as a zero, can be repeated with memset.
  if (std::equal(from + 1, from + run, from)) {
    std::memset(to, std::to_integer<int>(*from), total);
    return;
  }
  std::memcpy(to, from, run);
  for (std::ptrdiff_t done = run; done < total; done *= 2)
    std::memcpy(to + done, to, std::min(done, total - done));
}

}  // namespace

void copy_plane_by_runs(const CopyPlane& plane, const std::byte* from, std::byte* to) {
  with_run_copier(plane.run, [rows = plane.rows, columns = plane.columns, from, to](auto copy_run) {
    for (std::ptrdiff_t row = 0; row < rows.count; ++row) {
      const std::byte* source = from + row * rows.from;
      std::byte* target = to + row * rows.to;
#pragma GCC unroll 4
      for (std::ptrdiff_t column = 0; column < columns.count; ++column)
        copy_run(source + column * columns.from, target + column * columns.to);
    }
  });
}

void copy_plane_by_repeating(const CopyPlane& plane, const std::byte* from, std::byte* to) {
  const auto [rows, columns, run] = plane;
  const std::ptrdiff_t total = run * columns.count;
  if (rows.from == 0 && total <= std::ptrdiff_t{kLongestInlineRun} && rows.count > 1) {
    // Short identical rows, as in the padding of channels, are copied from the first one.
    repeat_run(from, run, to, total);
    return copy_plane_by_runs({.columns = {rows.count - 1, 0, rows.to}, .run = total}, to, to + rows.to);
  }
  for (std::ptrdiff_t row = 0; row < rows.count; ++row)
    repeat_run(from + row * rows.from, run, to + row * rows.to, total);
}

PlaneCopier find_plane_transposer(const CopyPlane& plane) {
  switch (plane.run) {
    case 1:
      return find_transposer_of<std::uint8_t>(plane);
    case 2:
      return find_transposer_of<std::uint16_t>(plane);
    case 4:
      return find_transposer_of<std::uint32_t>(plane);
    default:
      return nullptr;
  }
}

}  // namespace nnemu::cpu
