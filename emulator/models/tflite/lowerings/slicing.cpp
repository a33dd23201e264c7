// Operators that cut a tensor up.

#include <algorithm>
#include <bit>

#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

void lower_slice(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const Dimensions per_axis{static_cast<std::uint32_t>(x.rank())};
  const Value begin = node.input(1).as(per_axis);
  const Integers sizes = node.input(2).as(per_axis).integers();
  if (!begin.constant && x.rank() <= kCarriedRank && std::ranges::count(sizes, -1) == 0) {
    node.set_copied(
        graph.emit(OperationCode::kSlice, {x, begin, sizes}, x.type.with_dimensions(to_shape(sizes))));
    return;
  }
  std::vector<Range> ranges;
  for (const std::int64_t first : begin.integers()) {
    const std::size_t axis = ranges.size();
    ranges.push_back({first, sizes[axis] == -1 ? x.dimension(axis) - first : sizes[axis]});
  }
  node.set_copied(slice(graph, x, ranges, OperationCode::kSlice));
}

// Reads STRIDED_SLICE's entries, which are those of a Python subscript, in order.
class Subscript {
 public:
  Subscript(const Node& node, Emitter& graph)
      : node_(node),
        graph_(graph),
        options_(node.options<fb::StridedSliceOptions>()),
        x_(node.input(0)),
        strides_(node.integers(3)) {
    if (strides_.size() > kMaxRank) malformed("it has {} entries", strides_.size());
  }

  Value apply() {
    for (entry_ = 0; entry_ < strides_.size(); ++entry_) {
      if (has(options_.ellipsis_mask())) {
        take_whole_axes(axes_named_later());
      } else if (has(options_.new_axis_mask())) {
        shape_.push_back(1);
      } else if (has(options_.shrink_axis_mask())) {
        take_one();
      } else {
        take(range());
      }
    }
    take_whole_axes(0);
    return slice(graph_, x_, ranges_, OperationCode::kStridedSlice).as(shape_);
  }

 private:
  bool has(std::int32_t mask) const { return (mask >> entry_ & 1) != 0; }
  std::int64_t size() const { return x_.dimension(ranges_.size()); }
  Value vector(std::size_t input) const {
    return node_.input(input).as({static_cast<std::uint32_t>(strides_.size())});
  }
  std::int64_t begin() const { return vector(1).integers()[entry_]; }
  std::int64_t end() const { return vector(2).integers()[entry_] + (options_.offset() ? begin() : 0); }

  std::size_t axes_named_later() const {
    const unsigned later = (1U << strides_.size()) - (2U << entry_);
    return std::popcount(later & ~static_cast<unsigned>(options_.new_axis_mask()));
  }

  void take(const Range& range) {
    ranges_.push_back(range);
    shape_.push_back(to_size(range.count));
  }

  void take_whole_axes(std::size_t leaving) {
    while (ranges_.size() + leaving < x_.rank()) take({0, size()});
  }

  void take_one() {
    if (has(options_.begin_mask())) {
      ranges_.push_back({0, 1});
    } else if (vector(1).constant) {
      ranges_.push_back({begin() < 0 ? begin() + size() : begin(), 1});
    } else {
      const Value index = slice_axis(graph_, vector(1), 0, {static_cast<std::int64_t>(entry_), 1});
      const Value from_front =
          floored_division(graph_, index, scalar_like(index, static_cast<double>(size()))).remainder;
      x_ = gather(graph_, x_, ranges_.size(), from_front);
      ranges_.push_back({0, 1});
    }
  }

  Range range() const {
    const std::int64_t stride = strides_[entry_];
    if (stride == 0) malformed("a stride is 0");
    const std::int64_t lowest = stride > 0 ? 0 : -1;
    const std::int64_t highest = size() + lowest;
    const auto resolved = [&](std::int64_t at) {
      return std::clamp(at < 0 ? at + size() : at, lowest, highest);
    };
    const std::int64_t first =
        has(options_.begin_mask()) ? (stride > 0 ? lowest : highest) : resolved(begin());
    const std::int64_t last = has(options_.end_mask()) ? (stride > 0 ? highest : lowest) : resolved(end());
    const std::int64_t distance = std::max<std::int64_t>(stride > 0 ? last - first : first - last, 0);
    return {first, (distance + std::abs(stride) - 1) / std::abs(stride), stride};
  }

  const Node& node_;
  Emitter& graph_;
  const fb::StridedSliceOptions& options_;
  Value x_;
  Integers strides_;
  std::size_t entry_ = 0;
  std::vector<Range> ranges_;
  Dimensions shape_;
};

void lower_strided_slice(const Node& node, Emitter& graph) {
  node.set_copied(Subscript(node, graph).apply());
}

void lower_split(const Node& node, Emitter& graph) {
  const Value x = node.input(1);
  node.set_all_copied(split(graph, x, node.axis(0, x.rank()), node.output_count()));
}

void lower_split_v(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const std::size_t axis = node.axis(2, x.rank());
  const Integers sizes = node.input(1).as({static_cast<std::uint32_t>(node.output_count())}).integers();
  std::int64_t rest = x.dimension(axis);
  for (const std::int32_t size : sizes) rest -= std::max(size, 0);
  Values parts;
  std::int64_t begin = 0;
  for (const std::int32_t size : sizes) {
    parts.push_back(slice_axis(graph, x, axis, {begin, size == -1 ? rest : size}));
    begin += parts.back().dimension(axis);
  }
  node.set_all_copied(parts);
}

void lower_unpack(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  const std::size_t axis = axis_in(x.rank(), node.options<fb::UnpackOptions>().axis());
  Values parts = split(graph, x, axis, node.output_count());
  for (Value& part : parts) part = part.as(without_axis(x.shape(), axis));
  node.set_all_copied(parts);
}

// Wraps the update in what surrounds it, from the last axis to the first. Unrolled loops need this.
void lower_update_slice(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  Value y = node.input(1).of_rank(x.rank());
  const Integers starts = node.input(2).as({static_cast<std::uint32_t>(x.rank())}).integers();
  std::vector<Range> ranges;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t room = to_size(std::int64_t{x.dimension(axis)} - y.dimension(axis));
    ranges.push_back({std::clamp<std::int64_t>(starts[axis], 0, room), y.dimension(axis)});
  }
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const auto piece = [&](std::int64_t begin, std::int64_t end) {
      ranges[axis] = {begin, end - begin};
      return slice(graph, x, ranges, OperationCode::kSlice);
    };
    const Range updated = ranges[axis];
    y = concatenate(graph,
                    {piece(0, updated.begin), y, piece(updated.begin + updated.count, x.dimension(axis))},
                    axis, x.element_type());
    ranges[axis] = {0, x.dimension(axis)};
  }
  node.set_copied(y);
}

}  // namespace

Lowerings slicing_lowerings() {
  using enum fb::Code;
  return {{SLICE, lower_slice},   {STRIDED_SLICE, lower_strided_slice},
          {SPLIT, lower_split},   {SPLIT_V, lower_split_v},
          {UNPACK, lower_unpack}, {DYNAMIC_UPDATE_SLICE, lower_update_slice}};
}

}  // namespace nnemu::tflite
