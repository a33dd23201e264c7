#include "emulator/models/lowering/sparse.h"

#include <algorithm>
#include <cstring>

#include "emulator/models/graph/errors.h"
#include "emulator/models/graph/shapes.h"

namespace nnemu::source {
namespace {

std::size_t sparse_entry(const std::vector<std::int32_t>& list, std::size_t at) {
  if (at >= list.size()) invalid("the sparse layout has too few segments or indices");
  return to_size(list[at]);
}

// One level of the walk. It moves along a dimension, or along the inside of a block.
struct SparseWalkLevel {
  std::size_t size;
  std::size_t stride;  // In the dense tensor.
  const Sparsity::Level* stored;
};

std::vector<SparseWalkLevel> levels_of(const Sparsity& sparsity, const Dimensions& shape) {
  const std::span<const std::int32_t> order = sparsity.traversal_order;
  const std::span<const std::int32_t> blocked = sparsity.block_map;
  const std::size_t count = shape.size() + blocked.size();
  if (blocked.size() > shape.size() || order.size() != count || sparsity.levels.size() != count) {
    invalid("the sparse layout does not have one level for each dimension and block");
  }

  // The levels are sorted by dimension here, with those inside blocks last.
  std::vector<const Sparsity::Level*> described(count);
  for (std::size_t level = 0; level < count; ++level) {
    const Sparsity::Level*& entry = described[axis_in(count, to_size(order[level]))];
    if (entry != nullptr) invalid("the sparse layout walks dimension {} twice", order[level]);
    entry = &sparsity.levels[level];
  }
  std::vector<std::size_t> sizes(shape.begin(), shape.end());
  std::vector<std::size_t> strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(extent(shape, axis + 1, shape.size()));
  for (const std::int32_t entry : blocked) {
    const std::size_t axis = axis_in(shape.size(), entry);
    const std::size_t block = to_size(described[sizes.size()]->dense_size);
    if (block == 0 || sizes[axis] % block != 0) invalid("blocks of {} do not fill dimension {}", block, axis);
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  std::vector<SparseWalkLevel> levels;
  for (const std::int32_t axis : order) {
    levels.push_back({sizes[axis], strides[axis], described[axis]});
  }
  return levels;
}

struct SparseWalk {
  std::span<const std::byte> stored;
  std::span<std::byte> dense;
  std::size_t width;

  // `position` counts the stored entries of the level above, and `offset` is an element index in the dense
  // tensor.
  void walk(std::span<const SparseWalkLevel> levels, std::size_t position, std::size_t offset) const {
    if (levels.empty()) {
      if (position >= stored.size() / width) invalid("the sparse layout names more elements than are stored");
      std::memcpy(&dense[offset * width], &stored[position * width], width);
      return;
    }
    const SparseWalkLevel& level = levels.front();
    const bool is_compressed = level.stored->is_compressed;
    const std::size_t first =
        is_compressed ? sparse_entry(level.stored->segments, position) : position * level.size;
    const std::size_t last =
        is_compressed ? sparse_entry(level.stored->segments, position + 1) : first + level.size;
    if (last < first || last - first > level.size) invalid("the sparse layout's segments are out of order");
    for (std::size_t next = first; next < last; ++next) {
      const std::size_t index = is_compressed ? sparse_entry(level.stored->indices, next) : next - first;
      if (index >= level.size)
        invalid("the sparse layout has index {} in a dimension of {}", index, level.size);
      walk(levels.subspan(1), next, offset + index * level.stride);
    }
  }
};

}  // namespace

std::shared_ptr<const Constant> densify(const Sparsity& sparsity, const Dimensions& shape, std::size_t width,
                                        std::span<const std::byte> stored, Budget& budget) {
  const std::vector<SparseWalkLevel> levels = levels_of(sparsity, shape);
  const std::size_t bytes = extent(shape, 0, shape.size()) * width;
  budget.allocate(bytes);
  std::vector<std::byte> dense(bytes);
  if (bytes > 0) SparseWalk{stored, dense, width}.walk(levels, 0, 0);
  return Constant::of(std::move(dense));
}

}  // namespace nnemu::source
