#include "cpu_ref/movement/planes.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu_ref/movement/run_copier.h"

namespace nnemu::cpu {
namespace {

using Plane = StridedCopy::Plane;

// Every processor that we run on has registers of this size, so no choice is needed at run time.
constexpr std::ptrdiff_t kRegisterBytes = 16;

template <class Lane>
struct Register {
  static constexpr std::ptrdiff_t kLanes = kRegisterBytes / sizeof(Lane);
  [[gnu::vector_size(kRegisterBytes)]] Lane lanes;
};

// Takes lanes from `a` and `b` in turn, starting at lane kFirst of each.
template <std::size_t kFirst, class Lane, std::size_t... kIndex>
Register<Lane> interleave_lanes(Register<Lane> a, Register<Lane> b, std::index_sequence<kIndex...>) {
  return {
      __builtin_shufflevector(a.lanes, b.lanes, (kFirst + kIndex / 2 + kIndex % 2 * sizeof...(kIndex))...)};
}

// A perfect shuffle of all the lanes of some registers: of n lanes, lane i goes to 2i mod (n - 1). So k
// shuffles transpose a matrix that has 2^k rows.
template <class Lane, std::size_t kCount>
[[gnu::always_inline]] inline void shuffle_registers(std::array<Register<Lane>, kCount>& registers) {
  constexpr std::size_t kLanes = Register<Lane>::kLanes;
  const auto before = registers;
#pragma GCC unroll 8
  for (std::size_t index = 0; index < kCount / 2; ++index) {
    const Register<Lane> a = before[index];
    const Register<Lane> b = before[index + kCount / 2];
    registers[2 * index] = interleave_lanes<0>(a, b, std::make_index_sequence<kLanes>());
    registers[2 * index + 1] = interleave_lanes<kLanes / 2>(a, b, std::make_index_sequence<kLanes>());
  }
}

// Loads kCount registers, transposes them as a matrix of kRows rows, and stores them.
template <class Lane, std::size_t kCount, std::size_t kRows>
void transpose_tile(const std::byte* from, std::ptrdiff_t from_step, std::byte* to, std::ptrdiff_t to_step) {
  std::array<Register<Lane>, kCount> registers;
#pragma GCC unroll 16
  for (std::ptrdiff_t index = 0; index < std::ptrdiff_t{kCount}; ++index)
    std::memcpy(&registers[index], from + index * from_step, kRegisterBytes);
#pragma GCC unroll 4
  for (std::size_t rows = 1; rows < kRows; rows *= 2) shuffle_registers(registers);
#pragma GCC unroll 16
  for (std::ptrdiff_t index = 0; index < std::ptrdiff_t{kCount}; ++index)
    std::memcpy(to + index * to_step, &registers[index], kRegisterBytes);
}

// The last tile of a row or a column is moved back to fit, and copies some elements a second time.
template <class Lane>
void transpose_by_tiles(const Plane& plane, const std::byte* from, std::byte* to) {
  constexpr std::ptrdiff_t kSide = Register<Lane>::kLanes;
  constexpr std::ptrdiff_t kBand = 64;  // The columns done together, whose source lines stay in the cache.
  const auto [rows, columns, run] = plane;
  for (std::ptrdiff_t band = 0; band < columns.count; band += kBand) {
    const std::ptrdiff_t band_end = std::min(band + kBand, columns.count);
    for (std::ptrdiff_t next_row = 0; next_row < rows.count; next_row += kSide) {
      const std::ptrdiff_t row = std::min(next_row, rows.count - kSide);
      for (std::ptrdiff_t next_column = band; next_column < band_end; next_column += kSide) {
        const std::ptrdiff_t column = std::min(next_column, columns.count - kSide);
        transpose_tile<Lane, kSide, kSide>(from + row * run + column * columns.from, columns.from,
                                           to + row * rows.to + column * run, rows.to);
      }
    }
  }
}

template <class Lane>
PlaneCopier find_transposer_of(const Plane& plane) {
  constexpr std::ptrdiff_t kSide = Register<Lane>::kLanes;
  return std::min(plane.rows.count, plane.columns.count) >= kSide ? transpose_by_tiles<Lane> : nullptr;
}

}  // namespace

void copy_plane_by_runs(const Plane& plane, const std::byte* from, std::byte* to) {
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

void copy_plane_by_repeating(const Plane& plane, const std::byte* from, std::byte* to) {
  const auto [rows, columns, run] = plane;
  const std::ptrdiff_t total = run * columns.count;
  for (std::ptrdiff_t row = 0; row < rows.count; ++row) {
    const std::byte* source = from + row * rows.from;
    std::byte* target = to + row * rows.to;
    if (std::equal(source + 1, source + run, source)) {
      std::memset(target, std::to_integer<int>(*source), total);
      continue;
    }
    std::memcpy(target, source, run);
    for (std::ptrdiff_t done = run; done < total; done *= 2)
      std::memcpy(target + done, target, std::min(done, total - done));
  }
}

PlaneCopier find_plane_transposer(const Plane& plane) {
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
