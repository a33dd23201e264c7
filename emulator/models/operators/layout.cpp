#include "emulator/models/operators/layout.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/movement.h"

namespace nnemu::source {
namespace {

// Sets the shape of an operator that keeps the elements and their order.
void set_new_shape(Inference& node, Dimensions shape) {
  if (element_count(shape) != node.elements(0))
    invalid("shape {} cannot become {}", to_string(node.shape(0)), to_string(shape));
  node.set_shape(std::move(shape));
}

Integers permutation_of(const NodeView& node) {
  Integers permutation(node.rank(0));
  std::iota(permutation.rbegin(), permutation.rend(), 0);
  if (node.has_input(1)) permutation = node.integers(1);
  for (std::int32_t& axis : permutation) axis = static_cast<std::int32_t>(axis_in(node.rank(0), axis));
  return permutation;
}

// TFLite joins scalars as if they were lists of one.
Dimensions joinable_shape(const Dimensions& shape) { return with_rank(shape, 1); }

// Returns the values of argument `at`, which must hold `count` numbers for each axis of argument 0.
Integers one_for_each_axis(const NodeView& node, std::size_t at, std::uint32_t count = 1) {
  return node.argument(at).as({static_cast<std::uint32_t>(node.rank(0)), count}).integers();
}

}  // namespace

void Reshape::infer(Inference& node) const {
  node.set_work(WorkClass::kNone);
  const bool is_argument =
      node.has_input(1) && node.rank(1) == 1 && is_plain_integer(node.argument(1).code());
  Integers sizes = is_argument ? node.integers(1) : new_shape;
  for (std::size_t axis = 0; axis < sizes.size() && zero_copies_size; ++axis) {
    if (sizes[axis] == 0) sizes[axis] = static_cast<std::int32_t>(node.argument(0).dimension(axis));
  }
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    // If the other sizes include a zero, the dimensions that are not zero decide.
    const bool skips_zeros = std::ranges::count(sizes, 0) > 0;
    const auto product = [&](Dimensions shape) {
      if (skips_zeros) std::erase(shape, 0U);
      return element_count(shape);
    };
    *open = static_cast<std::int32_t>(product(node.shape(0)) / product(to_shape(sizes)));
  }
  set_new_shape(node, to_shape(sizes));
}

void Reshape::lower(const Lowering& node, Emitter& /*emitter*/) const { node.set_copied(node.input(0)); }

void Identity::infer(Inference& node) const {
  node.set_work(WorkClass::kNone);
  node.set_shape(node.shape(0));
}

void Identity::lower(const Lowering& node, Emitter& /*emitter*/) const { node.set_copied(node.input(0)); }

void Squeeze::infer(Inference& node) const {
  node.set_work(WorkClass::kNone);
  const Integers listed = node.has_input(1) ? node.integers(1) : axes;
  std::vector<bool> is_listed(node.rank(0));
  for (const std::int32_t axis : listed) is_listed[axis_in(node.rank(0), axis)] = true;
  Dimensions shape;
  for (std::size_t axis = 0; axis < node.rank(0); ++axis) {
    const std::uint32_t size = node.shape(0)[axis];
    if (listed.empty() ? size != 1 : !is_listed[axis]) shape.push_back(size);
  }
  set_new_shape(node, std::move(shape));
}

void Squeeze::lower(const Lowering& node, Emitter& /*emitter*/) const { node.set_copied(node.input(0)); }

void ExpandDimensions::infer(Inference& node) const {
  node.set_work(WorkClass::kNone);
  const Integers listed = node.integers(1);
  std::set<std::size_t> axes;
  for (const std::int32_t axis : listed) axes.insert(axis_in(node.rank(0) + listed.size(), axis));
  if (axes.size() != listed.size()) invalid("it names an axis twice");
  Dimensions shape = node.shape(0);
  for (const std::size_t axis : axes) shape = with_axis(std::move(shape), axis, 1);
  node.set_shape(std::move(shape));
}

void ExpandDimensions::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.set_copied(node.input(0));
}

void Transpose::infer(Inference& node) const {
  node.set_work(WorkClass::kTranspose);
  node.set_shape(permuted(node.shape(0), permutation_of(node)));
}

void Transpose::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const bool follows_layout_change = emitter.layout_change_behind(x) != nullptr;
  node.set_copied((follows_layout_change ? change_layout : transpose)(emitter, x, permutation_of(node)));
}

void Concatenate::infer(Inference& node) const {
  const Dimensions first = joinable_shape(node.shape(0));
  const std::size_t along = axis_in(first.size(), axis);
  std::int64_t total = 0;
  for (std::size_t at = 0; at < node.input_count(); ++at) {
    const Dimensions part = joinable_shape(node.shape(at));
    if (part.size() != first.size() || with_size(part, along, 0) != with_size(first, along, 0)) {
      invalid("shapes {} and {} cannot be joined along axis {}", to_string(first), to_string(part), along);
    }
    total += part[along];
  }
  node.set_shape(with_size(first, along, total));
  node.set_work(WorkClass::kCopy);
}

void Concatenate::lower(const Lowering& node, Emitter& emitter) const {
  Values parts = node.inputs();
  for (Value& part : parts) part = part.as(joinable_shape(part.shape()));
  const std::size_t along = axis_in(parts[0].rank(), axis);
  const Value whole = in_source_layout(emitter, parts, [&](const Values& in, const Integers& axes) {
    return concatenate(emitter, in, axes[along], node.output_type());
  });
  node.set(activate(emitter, whole, activation));
}

void Pack::infer(Inference& node) const {
  for (std::size_t at = 1; at < node.input_count(); ++at) {
    if (node.shape(at) == node.shape(0)) continue;
    invalid("shapes {} and {} cannot be stacked", to_string(node.shape(0)), to_string(node.shape(at)));
  }
  node.set_shape(with_axis(node.shape(0), axis_in(node.rank(0) + 1, axis),
                           static_cast<std::int64_t>(node.input_count())));
  node.set_work(WorkClass::kCopy);
}

void Pack::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(stack(emitter, node.inputs(), axis_in(node.rank(0) + 1, axis)));
}

void Tile::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  Dimensions shape = node.shape(0);
  const Dimensions copies = to_shape(one_for_each_axis(node, 1));
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = to_size(std::int64_t{shape[axis]} * copies[axis]);
  node.set_shape(std::move(shape));
}

void Tile::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(tile(emitter, node.input(0), to_shape(node.integers(1))));
}

void Broadcast::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  node.set_shape(broadcast_shape(node.shape(0), to_shape(node.integers(1))));
}

void Broadcast::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(broadcast_to(emitter, node.input(0), node.output_shape()));
}

void Fill::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  node.set_shape(to_shape(node.integers(0)), 0, node.type(1));
}

void Fill::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(broadcast_to(emitter, node.input(1).as({}), node.output_shape()));
}

void Pad::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  const Integers paddings = one_for_each_axis(node, 1, 2);
  Dimensions shape = node.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = to_size(std::int64_t{shape[axis]} + paddings[2 * axis] + paddings[2 * axis + 1]);
  }
  node.set_shape(std::move(shape));
}

void Pad::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::optional<Value> value = node.optional_input(2);
  if (x.elements() == 0) {
    node.set_copied(broadcast_to(emitter,
                                 value ? value->as({}) : emitter.filled(x.element_type(), x.type.zero_point),
                                 node.output_shape()));
  } else if (mode == Mode::kConstant) {
    node.set_copied(pad(emitter, x, node.integers(1), value));
  } else {
    node.set_copied(mirror_pad(emitter, x, node.integers(1), mode == Mode::kReflect ? 0 : 1));
  }
}

void Reverse::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void Reverse::lower(const Lowering& node, Emitter& emitter) const {
  Value x = node.input(0);
  for (const std::int32_t listed : node.integers(1)) {
    const std::size_t axis = axis_in(x.rank(), listed);
    const std::int64_t size = x.dimension(axis);
    const AxisView view = view_around(x, axis);
    const auto flip = [&](const Values& in) {
      return emitter.emit(OperationCode::kReverse, {in[0], Integers{view.axis}});
    };
    x = emitter.suits_nnapi(x) ? move_any_type(emitter, {view.value}, flip).as(x.shape())
                               : slice_axis(emitter, x, axis, {size - 1, size, -1});
  }
  node.set_copied(x);
}

void Dilate::infer(Inference& node) const {
  node.set_work(WorkClass::kCopy);
  const Integers distances = one_for_each_axis(node, 1);
  const bool is_padded = node.has_input(3);
  const Integers paddings = is_padded ? one_for_each_axis(node, 3, 2) : Integers(2 * node.rank(0));
  Dimensions shape = node.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (distances[axis] < 1) invalid("a dilation is {}", distances[axis]);
    const std::int64_t spread = shape[axis] == 0 ? 0 : (std::int64_t{shape[axis]} - 1) * distances[axis] + 1;
    shape[axis] = to_size(spread + paddings[2 * axis] + paddings[2 * axis + 1]);
  }
  node.set_shape(std::move(shape));
}

void Dilate::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  if (x.rank() == 0) {
    node.set_copied(x);
    return;
  }
  Integers widths(2 * x.rank());
  const Integers paddings = node.has_input(3) ? node.integers(3) : widths;
  // `paddings` has a (before, after) pair for each axis. kPad wants all the widths before, and then all those
  // after.
  for (std::size_t at = 0; at < widths.size(); ++at) widths[at % 2 * x.rank() + at / 2] = paddings[at];
  node.set_copied(emitter.emit(ops::internal::kPad,
                               {x, widths, ops::internal::parameter(ops::internal::PadMode::kConstant),
                                relabel(emitter, node.input(2), x.type), Omitted{}, node.integers(1)}));
}

}  // namespace nnemu::source
