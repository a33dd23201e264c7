#include "emulator/models/tflite/sparse.h"

#include <algorithm>
#include <cstring>

#include "emulator/models/tflite/value.h"

namespace nnemu::tflite {
namespace {

// A list of indexes, in whichever width the file chose.
class IndexList {
 public:
  IndexList(fb::IndexList kind, const void* table) {
    if (table == nullptr) return;
    if (kind == fb::IndexList::Int32List)
      int32_ = span_of(static_cast<const fb::Int32List*>(table)->values());
    if (kind == fb::IndexList::Uint16List)
      uint16_ = span_of(static_cast<const fb::Uint16List*>(table)->values());
    if (kind == fb::IndexList::Uint8List)
      uint8_ = span_of(static_cast<const fb::Uint8List*>(table)->values());
  }

  std::size_t at(std::size_t index) const {
    if (index < int32_.size()) return to_size(int32_[index]);
    if (index < uint16_.size()) return uint16_[index];
    if (index < uint8_.size()) return uint8_[index];
    malformed("the sparse layout has too few segments or indices");
  }

 private:
  std::span<const std::int32_t> int32_;
  std::span<const std::uint16_t> uint16_;
  std::span<const std::uint8_t> uint8_;
};

// One level of the walk. It moves along a dimension, or along the inside of a block.
struct Level {
  std::size_t size;
  std::size_t stride;  // In the dense tensor.
  bool compressed;
  IndexList segments;
  IndexList indices;
};

std::vector<Level> levels_of(const fb::Sparsity& sparsity, const Dimensions& shape) {
  const std::span<const std::int32_t> order = span_of(sparsity.traversal_order());
  const std::span<const std::int32_t> blocked = span_of(sparsity.block_map());
  const std::size_t count = shape.size() + blocked.size();
  if (blocked.size() > shape.size() || order.size() != count || size_of(sparsity.levels()) != count) {
    malformed("the sparse layout does not have one level for each dimension and block");
  }

  // By dimension, with those inside blocks last.
  std::vector<const fb::SparseLevel*> described(count);
  for (std::size_t level = 0; level < count; ++level) {
    const fb::SparseLevel*& entry = described[axis_in(count, to_size(order[level]))];
    if (entry != nullptr) malformed("the sparse layout walks dimension {} twice", order[level]);
    entry = sparsity.levels()->Get(level);
  }
  std::vector<std::size_t> sizes(shape.begin(), shape.end());
  std::vector<std::size_t> strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(extent(shape, axis + 1, shape.size()));
  for (const std::int32_t entry : blocked) {
    const std::size_t axis = axis_in(shape.size(), entry);
    const std::size_t block = to_size(described[sizes.size()]->dense_size());
    if (block == 0 || sizes[axis] % block != 0)
      malformed("blocks of {} do not fill dimension {}", block, axis);
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  std::vector<Level> levels;
  for (const std::int32_t axis : order) {
    const fb::SparseLevel& level = *described[axis];
    levels.push_back({sizes[axis],
                      strides[axis],
                      level.compressed(),
                      {level.segments_type(), level.segments()},
                      {level.indices_type(), level.indices()}});
  }
  return levels;
}

struct Scatter {
  std::span<const std::byte> stored;
  std::span<std::byte> dense;
  std::size_t width;

  void walk(std::span<const Level> levels, std::size_t position, std::size_t offset) const {
    if (levels.empty()) {
      if (position >= stored.size() / width)
        malformed("the sparse layout names more elements than are stored");
      std::memcpy(&dense[offset * width], &stored[position * width], width);
      return;
    }
    const Level& level = levels.front();
    const std::size_t first = level.compressed ? level.segments.at(position) : position * level.size;
    const std::size_t last = level.compressed ? level.segments.at(position + 1) : first + level.size;
    if (last < first || last - first > level.size) malformed("the sparse layout's segments are out of order");
    for (std::size_t next = first; next < last; ++next) {
      const std::size_t index = level.compressed ? level.indices.at(next) : next - first;
      if (index >= level.size)
        malformed("the sparse layout has index {} in a dimension of {}", index, level.size);
      walk(levels.subspan(1), next, offset + index * level.stride);
    }
  }
};

}  // namespace

std::shared_ptr<const Constant> densify(const fb::Sparsity& sparsity, const Dimensions& shape,
                                        std::size_t width, std::span<const std::byte> stored,
                                        Budget& budget) {
  const std::vector<Level> levels = levels_of(sparsity, shape);
  const std::size_t bytes = extent(shape, 0, shape.size()) * width;
  budget.allocate(bytes);
  std::vector<std::byte> dense(bytes);
  if (bytes > 0) Scatter{stored, dense, width}.walk(levels, 0, 0);
  return Constant::of(std::move(dense));
}

}  // namespace nnemu::tflite
