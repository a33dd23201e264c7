#include "cpu_ref/strided/strided_copy.h"

#include <algorithm>
#include <cstdlib>

#include "cpu_ref/strided/copy_loops.h"
#include "cpu_ref/threads.h"
#include "runtime/core/assert.h"

namespace nnemu::cpu {
namespace {

using CopyLoop = StridedCopy::Loop;

// A loop with fewer iterations costs more to start than to run.
constexpr std::ptrdiff_t kShortLoop = 8;

// Merges loops into the fewest that visit the target in memory order, outermost first.
std::vector<CopyLoop> merge_loops(std::vector<CopyLoop> loops) {
  std::ranges::sort(loops, std::greater(), [](const CopyLoop& loop) { return std::abs(loop.to); });
  std::vector<CopyLoop> merged;
  for (const CopyLoop& loop : loops) {
    if (!merged.empty() && merged.back().from == loop.from * loop.count &&
        merged.back().to == loop.to * loop.count) {
      merged.back() = {merged.back().count * loop.count, loop.from, loop.to};
    } else {
      merged.push_back(loop);
    }
  }
  return merged;
}

CopyLoop take_innermost(std::vector<CopyLoop>& loops) {
  if (loops.empty()) return {};
  const CopyLoop loop = loops.back();
  loops.pop_back();
  return loop;
}

}  // namespace

StridedCopy::StridedCopy(const StridedView& from, const StridedView& to, std::size_t element_bytes)
    : bytes_(element_bytes) {
  NNEMU_ASSERT(
      std::ranges::equal(from.axes(), to.axes(), {}, &StridedView::Axis::size, &StridedView::Axis::size));
  const auto bytes = static_cast<std::ptrdiff_t>(element_bytes);
  std::vector<Loop> loops;
  for (std::size_t axis = 0; axis < to.axes().size(); ++axis) {
    const auto count = static_cast<std::ptrdiff_t>(to.size(axis));
    if (count == 0) return;
    bytes_ *= to.size(axis);
    if (count > 1) loops.push_back({count, from.axes()[axis].stride * bytes, to.axes()[axis].stride * bytes});
  }
  from_offset_ = from.offset() * bytes;
  to_offset_ = to.offset() * bytes;
  outer_ = merge_loops(std::move(loops));
  const bool contiguous = !outer_.empty() && outer_.back().from == bytes && outer_.back().to == bytes;
  plane_.run = contiguous ? bytes * take_innermost(outer_).count : bytes;
  choose_plane();
}

void StridedCopy::choose_plane() {
  auto& [rows, columns, run] = plane_;
  columns = take_innermost(outer_);
  const bool writes_in_order = columns.to == run;

  // If the source is contiguous along an outer loop and the target along the innermost, the copy is a
  // transposition.
  const auto reads_in_order = std::ranges::find(outer_, run, &Loop::from);
  if (writes_in_order && columns.from != 0 && reads_in_order != outer_.end()) {
    copy_plane_ = find_plane_transposer({*reads_in_order, columns, run});
    if (copy_plane_ != nullptr) {
      rows = *reads_in_order;
      outer_.erase(reads_in_order);
      return;
    }
  }

  rows = take_innermost(outer_);
  if (writes_in_order && columns.from == 0 && columns.count >= kShortLoop) {
    copy_plane_ = copy_plane_by_repeating;
    return;
  }
  // Make the longer loop the inner one, if the runs are too short for the order of writes to matter.
  if (columns.count < kShortLoop && rows.count > columns.count && run < kShortLoop) std::swap(rows, columns);
  copy_plane_ = copy_plane_by_runs;
}

void StridedCopy::operator()(const void* from, void* to) const {
  if (copy_plane_ == nullptr) return;
  const std::byte* const source = static_cast<const std::byte*>(from) + from_offset_;
  std::byte* const target = static_cast<std::byte*>(to) + to_offset_;
  // Threads share the outermost loop. A transposed plane stays whole, because its loop was chosen for its
  // shape.
  const Loop shared = !outer_.empty() ? outer_.front() : plane_.rows.count > 1 ? plane_.rows : plane_.columns;
  const bool is_divisible = !outer_.empty() || copy_plane_ == copy_plane_by_runs;
  constexpr std::size_t kBytesPerCycle = 8;
  if (!is_divisible || bytes_ < 2 * kSmallestPart * kBytesPerCycle) return walk(0, source, target);
  run_ranges(shared.count, bytes_ / kBytesPerCycle, [&](std::ptrdiff_t first, std::ptrdiff_t count) {
    if (outer_.empty()) {
      Plane plane = plane_;
      (plane.rows.count > 1 ? plane.rows : plane.columns).count = count;
      return copy_plane_(plane, source + first * shared.from, target + first * shared.to);
    }
    for (std::ptrdiff_t i = first; i < first + count; ++i)
      walk(1, source + i * shared.from, target + i * shared.to);
  });
}

void StridedCopy::walk(std::size_t depth, const std::byte* from, std::byte* to) const {
  if (depth == outer_.size()) return copy_plane_(plane_, from, to);
  const Loop loop = outer_[depth];
  for (std::ptrdiff_t i = 0; i < loop.count; ++i) walk(depth + 1, from + i * loop.from, to + i * loop.to);
}

StridedCopy transposing_copy(const Dimensions& shape, const std::vector<std::size_t>& order,
                             std::size_t element_bytes) {
  Dimensions result(order.size());
  std::ranges::transform(order, result.begin(), [&](std::size_t axis) { return shape[axis]; });
  return {StridedView(shape).permuted(order), StridedView(result), element_bytes};
}

}  // namespace nnemu::cpu
