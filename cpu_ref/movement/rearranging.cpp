// The kernels that are a single copy between two strided views.

#include "cpu_ref/families.h"
#include "cpu_ref/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu {
namespace movement {
namespace {

Kernel copy_between(const KernelSpec& spec, const StridedView& from, const StridedView& to) {
  return copying_kernel({from, to, element_bytes(spec)});
}

Result<Kernel> make_reshape(const KernelSpec& spec) {
  const StridedView view(spec.outputs[0].dimensions);
  return copy_between(spec, view, view);
}

Result<Kernel> make_transpose(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::TransposeParameters::decode(spec));
  return copying_kernel(
      transposing_copy(spec.inputs[0].dimensions(), parameters.permutation, element_bytes(spec)));
}

Result<Kernel> make_slice(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::SliceParameters::decode(spec));
  StridedView from(spec.inputs[0].dimensions());
  Dimensions shape;
  for (const ops::SliceParameters::Range& range : parameters.ranges) {
    if (from.size(shape.size()) != range.count || range.step != 1)
      from = from.sliced(shape.size(), range.begin, range.count, range.step);
    shape.push_back(range.count);
  }
  return copy_between(spec, from, StridedView(shape));
}

Result<Kernel> make_reverse(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(along, ops::MovementAxis::decode(spec));
  const StridedView view(spec.inputs[0].dimensions());
  const std::size_t size = view.size(along.axis);
  return copy_between(spec, view.sliced(along.axis, size - 1, size, -1), view);
}

Result<Kernel> make_channel_shuffle(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(along, ops::MovementAxis::decode(spec));
  const StridedView view = view_around(spec.inputs[0].dimensions(), along.axis);
  const std::size_t groups = spec.inputs[1].integer();
  return copy_between(spec, view.split(1, view.size(1) / groups).permuted({0, 2, 1, 3}),
                      view.split(1, groups));
}

// Each output axis is split in two: the index of the repetition, and the position within it.
Result<Kernel> make_tile(const KernelSpec& spec) {
  const StridedView input(spec.inputs[0].dimensions());
  std::vector<StridedView::Axis> from;
  Dimensions shape;
  for (std::size_t axis = 0; axis < spec.inputs[0].rank(); ++axis) {
    const auto multiple = spec.inputs[1].at<std::uint32_t>(axis);
    from.insert(from.end(), {{multiple, 0}, input.axes()[axis]});
    shape.insert(shape.end(), {multiple, spec.inputs[0].dimension(axis)});
  }
  return copy_between(spec, StridedView(std::move(from)), StridedView(shape));
}

// Input 1 is the value to fill the output with.
Result<Kernel> make_fill(const KernelSpec& spec) {
  const StridedView view(spec.outputs[0].dimensions);
  return copying_kernel({view.uniform(), view, element_bytes(spec)}, 1);
}

Result<Kernel> make_rank(const KernelSpec& spec) {
  return [rank = static_cast<std::int32_t>(spec.inputs[0].rank())](const KernelCall& call) {
    *call.output<std::int32_t>() = rank;
    return Status();
  };
}

}  // namespace

Kernel copying_kernel(StridedCopy copy, std::size_t input) {
  return [copy = std::move(copy), input](const KernelCall& call) {
    copy(call.inputs[input].data, call.outputs[0]);
    return Status();
  };
}

void add_rearranging(KernelMakers& all) {
  using enum OperationCode;
  all[kReshape] = all[kSqueeze] = all[kExpandDims] = make_reshape;
  all[kTranspose] = make_transpose;
  all[kSlice] = all[kStridedSlice] = make_slice;
  all[kReverse] = make_reverse;
  all[kChannelShuffle] = make_channel_shuffle;
  all[kTile] = make_tile;
  all[kFill] = make_fill;
  all[kRank] = make_rank;
}

}  // namespace movement

void add_movement(KernelMakers& all) {
  movement::add_rearranging(all);
  movement::add_joining(all);
  movement::add_padding(all);
  movement::add_blocks(all);
  movement::add_lookups(all);
}

}  // namespace nnemu::cpu
