#include "emulator/models/operators/slicing.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/movement.h"

namespace nnemu::source {
namespace {

Value list_for_each_axis(const NodeView& node, std::size_t at) {
  return node.argument(at).as({static_cast<std::uint32_t>(node.rank(0))});
}

// Reads the entries of a StridedSlice in order, and works out what they take from each axis.
class Subscript {
 public:
  // An entry that picks one position which is not known until run time.
  struct RunTimeIndex {
    std::size_t entry;
    std::size_t axis;
  };

  Subscript(const StridedSlice& op, const NodeView& node) : op_(op), node_(node), strides_(node.integers(3)) {
    if (strides_.size() > kMaxRank) invalid("it has {} entries", strides_.size());
    for (entry_ = 0; entry_ < strides_.size(); ++entry_) {
      if (has(op.ellipsis_mask)) {
        take_whole_axes(axes_named_later());
      } else if (has(op.new_axis_mask)) {
        shape_.push_back(1);
      } else if (has(op.shrink_axis_mask)) {
        take_one();
      } else {
        take(range());
      }
    }
    take_whole_axes(0);
  }

  const Dimensions& shape() const { return shape_; }
  const std::vector<AxisRange>& ranges() const { return ranges_; }
  const std::vector<RunTimeIndex>& run_time_indices() const { return run_time_indices_; }
  Value list(std::size_t input) const {
    return node_.argument(input).as({static_cast<std::uint32_t>(strides_.size())});
  }

 private:
  // These four describe the current entry. size() is the length of the input axis that it applies to.
  bool has(std::int32_t mask) const { return (mask >> entry_ & 1) != 0; }
  std::int64_t size() const { return node_.argument(0).dimension(ranges_.size()); }
  std::int64_t begin() const { return list(1).integers()[entry_]; }
  std::int64_t end() const { return list(2).integers()[entry_] + (op_.ends_are_offsets ? begin() : 0); }

  // Returns the number of entries after the current one that use an axis of the input.
  std::size_t axes_named_later() const {
    const unsigned later = (1U << strides_.size()) - (2U << entry_);
    return std::popcount(later & ~static_cast<unsigned>(op_.new_axis_mask));
  }

  void take(const AxisRange& range) {
    ranges_.push_back(range);
    shape_.push_back(to_size(range.count));
  }

  // Takes the following axes in full, except for the last `leaving` axes of the input.
  void take_whole_axes(std::size_t leaving) {
    while (ranges_.size() + leaving < node_.rank(0)) take({0, size()});
  }

  void take_one() {
    const std::int64_t length = size();
    std::int64_t index = 0;
    if (!has(op_.begin_mask) && node_.is_known(1)) {
      index = begin() < 0 ? begin() + length : begin();
    } else if (!has(op_.begin_mask)) {
      run_time_indices_.push_back({entry_, ranges_.size()});
    }
    ranges_.push_back({index, 1});
  }

  AxisRange range() const {
    const std::int64_t stride = strides_[entry_];
    if (stride == 0) invalid("a stride is 0");
    const std::int64_t lowest = stride > 0 ? 0 : -1;
    const std::int64_t highest = size() + lowest;
    const auto resolved = [&](std::int64_t at) {
      return std::clamp(at < 0 ? at + size() : at, lowest, highest);
    };
    const std::int64_t first = has(op_.begin_mask) ? (stride > 0 ? lowest : highest) : resolved(begin());
    const std::int64_t last = has(op_.end_mask) ? (stride > 0 ? highest : lowest) : resolved(end());
    const std::int64_t distance = std::max<std::int64_t>(stride > 0 ? last - first : first - last, 0);
    return {first, (distance + std::abs(stride) - 1) / std::abs(stride), stride};
  }

  const StridedSlice& op_;
  const NodeView& node_;
  Integers strides_;
  std::size_t entry_ = 0;
  std::vector<AxisRange> ranges_;
  std::vector<RunTimeIndex> run_time_indices_;
  Dimensions shape_;
};

// Returns the size of each part of a Split.
Dimensions part_sizes(const NodeView& node, std::int64_t length) {
  const auto count = static_cast<std::int64_t>(node.output_count());
  if (count == 0) invalid("it has no outputs");
  Integers sizes(count, static_cast<std::int32_t>((length + count - 1) / count));
  // As in a list of sizes that is given, -1 stands for whatever the other parts leave.
  sizes.back() = -1;
  if (node.has_input(2)) sizes = node.argument(2).as({to_size(count)}).integers();
  std::int64_t rest = length;
  for (const std::int32_t size : sizes) rest -= std::max(size, 0);
  Dimensions parts;
  for (const std::int32_t size : sizes) parts.push_back(to_size(size == -1 ? std::exchange(rest, 0) : size));
  if (rest != 0) invalid("its parts do not add up to a dimension of {}", length);
  return parts;
}

// Concatenates the update with the parts of `x` on both sides of it, from the last axis to the first.
Value nnapi_update_slice(Emitter& emitter, const Value& x, Value update, const Integers& starts) {
  std::vector<AxisRange> ranges;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t max_start = std::int64_t{x.dimension(axis)} - update.dimension(axis);
    ranges.push_back({std::clamp<std::int64_t>(starts[axis], 0, max_start), update.dimension(axis)});
  }
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const auto piece = [&](std::int64_t begin, std::int64_t end) {
      ranges[axis] = {begin, end - begin};
      return slice(emitter, x, ranges, OperationCode::kSlice);
    };
    const AxisRange updated = ranges[axis];
    update = concatenate(
        emitter, {piece(0, updated.begin), update, piece(updated.begin + updated.count, x.dimension(axis))},
        axis, x.element_type());
    ranges[axis] = {0, x.dimension(axis)};
  }
  return update;
}

}  // namespace

void Slice::infer(Inference& node) const {
  node.set_partial_copy_work();
  Integers sizes = list_for_each_axis(node, 2).integers();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] != -1) continue;
    sizes[axis] = static_cast<std::int32_t>(
        to_size(std::int64_t{node.shape(0)[axis]} - list_for_each_axis(node, 1).integers()[axis]));
  }
  node.set_shape(to_shape(sizes));
}

void Slice::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const Value begin = list_for_each_axis(node, 1);
  const Dimensions& shape = node.output_shape();
  if (!begin.constant && begin.code() == kI32 && x.rank() <= kCarriedRank && emitter.suits_nnapi(x)) {
    node.set_copied(
        emitter.emit(OperationCode::kSlice, {x, begin, to_integers(shape)}, x.type.with_dimensions(shape)));
    return;
  }
  std::vector<AxisRange> ranges;
  for (const std::int64_t first : begin.integers()) ranges.push_back({first, shape[ranges.size()]});
  node.set_copied(slice(emitter, x, ranges, OperationCode::kSlice));
}

void StridedSlice::infer(Inference& node) const {
  node.set_partial_copy_work();
  node.set_shape(Subscript(*this, node).shape());
}

void StridedSlice::lower(const Lowering& node, Emitter& emitter) const {
  const Subscript subscript(*this, node);
  Value x = node.input(0);
  for (const auto& [entry, axis] : subscript.run_time_indices()) {
    const Value index = slice_axis(emitter, subscript.list(1), 0, {static_cast<std::int64_t>(entry), 1});
    x = gather(emitter, x, axis,
               floored_division(emitter, index, scalar_like(index, x.dimension(axis))).remainder);
  }
  node.set_copied(slice(emitter, x, subscript.ranges(), OperationCode::kStridedSlice));
}

void Split::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  const std::size_t axis = node.axis(1, node.rank(0));
  const Dimensions sizes = part_sizes(node, node.shape(0)[axis]);
  for (std::size_t at = 0; at < sizes.size(); ++at)
    node.set_shape(with_size(node.shape(0), axis, sizes[at]), at);
}

void Split::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::size_t axis = node.axis(1, x.rank());
  if (!node.has_input(2) && x.dimension(axis) % node.output_count() == 0) {
    node.set_all_copied(split(emitter, x, axis, node.output_count()));
    return;
  }
  Values parts;
  std::int64_t begin = 0;
  for (const std::uint32_t size : part_sizes(node, x.dimension(axis))) {
    parts.push_back(slice_axis(emitter, x, axis, {begin, size}));
    begin += size;
  }
  node.set_all_copied(parts);
}

void Unpack::infer(Inference& node) const {
  if (node.dimension(0, axis) != node.output_count()) {
    invalid("axis {} of {} cannot be split in {}", axis, to_string(node.shape(0)), node.output_count());
  }
  for (std::size_t at = 0; at < node.output_count(); ++at)
    node.set_shape(without_axis(node.shape(0), axis_in(node.rank(0), axis)), at);
  node.set_work(WorkClass::kCopy);
}

void Unpack::lower(const Lowering& node, Emitter& emitter) const {
  node.set_all_copied(split(emitter, node.input(0), axis_in(node.rank(0), axis), node.output_count()));
}

void UpdateSlice::infer(Inference& node) const {
  if (!std::ranges::equal(node.shape(1), node.shape(0), std::less_equal{})) {
    invalid("an update of shape {} does not fit in {}", to_string(node.shape(1)), to_string(node.shape(0)));
  }
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void UpdateSlice::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const Value starts = list_for_each_axis(node, 2);
  if (x.rank() == 0 || node.elements(1) == 0) {
    node.set_copied(node.input(x.rank() == 0 ? 1 : 0));
  } else if (emitter.prefers_nnapi()) {
    node.set_copied(nnapi_update_slice(emitter, x, node.input(1), starts.integers()));
  } else {
    node.set_copied(emitter.emit(ops::internal::kUpdateSlice,
                                 {x, relabel(emitter, node.input(1), x.type), starts}, x.type));
  }
}

}  // namespace nnemu::source
