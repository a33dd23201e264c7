#include "emulator/models/operators/stablehlo.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/movement.h"
#include "emulator/models/lowering/scope.h"
#include "emulator/models/operators/binary.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/movement.h"

namespace nnemu::source {
namespace {

using ops::internal::BinaryFunction;
using ops::internal::Reduction;

// Returns the axes below `rank` that are not listed. The list must hold distinct axes.
Integers other_axes(std::size_t rank, const Integers& listed) {
  Integers others;
  for (std::int32_t axis = 0; std::cmp_less(axis, rank); ++axis) {
    if (std::ranges::count(listed, axis) == 0) others.push_back(axis);
  }
  if (others.size() + listed.size() != rank)
    invalid("its options list an axis twice, or one that a tensor of rank {} lacks", rank);
  return others;
}

// The checked shapes of a gather or a scatter.
class SliceGeometry {
 public:
  SliceGeometry(const SliceLayout& layout, const NodeView& node)
      : layout_(layout),
        whole_(node.shape(0)),
        indices_(node.shape(1)),
        kept_axes_(other_axes(whole_.size(), layout.collapsed_axes)) {
    if (std::cmp_equal(layout.index_vector_axis, indices_.size())) indices_.push_back(1);
    vector_axis_ = axis_in(indices_.size(), layout.index_vector_axis);
    other_axes(whole_.size(), layout.index_axes);
    other_axes(rank(), layout.window_axes);
    if (kept_axes_.size() != layout.window_axes.size() ||
        layout.index_axes.size() != indices_[vector_axis_] || !std::ranges::is_sorted(layout.window_axes))
      invalid("its axes do not suit a tensor of shape {} and indices of shape {}", to_string(whole_),
              to_string(node.shape(1)));
  }

  // Returns the rank of the tensor of slices.
  std::size_t rank() const { return indices_.size() - 1 + layout_.window_axes.size(); }

  // Converts between the shape of the slices and their size along each axis of the whole tensor.
  Dimensions slices_shape(const Dimensions& sizes) const {
    Dimensions shape = without_axis(indices_, vector_axis_);
    for (std::size_t at = 0; at < kept_axes_.size(); ++at)
      shape = with_axis(shape, layout_.window_axes[at], sizes[kept_axes_[at]]);
    return shape;
  }
  Dimensions slice_sizes(const Dimensions& slices) const {
    Dimensions sizes(whole_.size(), 1);
    for (std::size_t at = 0; at < kept_axes_.size(); ++at)
      sizes[kept_axes_[at]] = slices[layout_.window_axes[at]];
    return sizes;
  }

  // Returns, for each element of the slices, its row-major position in the whole tensor. If `clamp_starts` is
  // true, each slice is moved so that it fits. If it is false, an element outside the tensor gets -1.
  Value positions(Emitter& emitter, const Value& indices, const Dimensions& sizes, bool clamp_starts) const {
    const Dimensions ones(whole_.size(), 1);
    const Value starts = cast(emitter, indices, {kI64}).as(indices_);
    const auto number = [](double value) { return constant_of({kI64}, {{value}}); };
    const auto apply = [&](BinaryFunction function, const Value& a, const Value& b) {
      return binary(emitter, function, a, b, a.element_type());
    };
    Value position = number(0);
    Value min_margin = number(0);  // It is negative where a coordinate is outside.
    for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
      Value coordinate = cast(emitter, positions_in(emitter, offsets_shape(axis, sizes[axis])), {kI64});
      const auto listed = std::ranges::find(layout_.index_axes, static_cast<std::int32_t>(axis));
      if (listed != layout_.index_axes.end()) {
        Value start = slice_axis(emitter, starts, vector_axis_, {listed - layout_.index_axes.begin(), 1})
                          .as(slices_shape(ones));
        if (clamp_starts)
          start = apply(BinaryFunction::kMinimum, apply(BinaryFunction::kMaximum, start, number(0)),
                        number(whole_[axis] - sizes[axis]));
        coordinate = apply(BinaryFunction::kAdd, start, coordinate);
        const Value margin = apply(BinaryFunction::kMinimum, coordinate,
                                   apply(BinaryFunction::kSubtract, number(whole_[axis] - 1.0), coordinate));
        min_margin = apply(BinaryFunction::kMinimum, min_margin, margin);
      }
      position = apply(BinaryFunction::kAdd, apply(BinaryFunction::kMultiply, position, number(whole_[axis])),
                       coordinate);
    }
    if (!clamp_starts)
      position = select(emitter, compare(emitter, OperationCode::kLess, min_margin, 0), number(-1), position,
                        {kI64});
    return broadcast_to(emitter, position, slices_shape(sizes));
  }

 private:
  // Returns the shape in which the offsets within a slice, along one axis of the whole tensor, broadcast to
  // the slices.
  Dimensions offsets_shape(std::size_t axis, std::uint32_t size) const {
    Dimensions shape(rank(), 1);
    const auto kept = std::ranges::find(kept_axes_, static_cast<std::int32_t>(axis));
    if (kept != kept_axes_.end()) shape[layout_.window_axes[kept - kept_axes_.begin()]] = size;
    return shape;
  }

  const SliceLayout& layout_;
  Dimensions whole_;
  Dimensions indices_;
  Integers kept_axes_;
  std::size_t vector_axis_ = 0;
};

void check_slices_fit(const Dimensions& sizes, const Dimensions& whole) {
  if (!std::ranges::equal(sizes, whole, std::less_equal()))
    invalid("slices of shape {} do not fit in {}", to_string(sizes), to_string(whole));
}

Value flattened_tensor(const Value& value) { return value.as({extent(value.shape(), 0, value.rank())}); }

// Returns the reduction that a subgraph computes, or nothing if the subgraph has no operators.
std::optional<Reduction> reduction_in(const Lowering& node, SubgraphIndex index) {
  using enum Binary::Function;
  const auto& subgraphs = node.scope().graph().subgraphs;
  if (!subgraphs.has(index)) invalid("there is no subgraph {}", position(index));
  const auto& nodes = subgraphs[index].nodes;
  if (nodes.empty()) return std::nullopt;
  if (const Binary* only = nodes.size() == 1 ? nodes.front().op.as<Binary>() : nullptr) {
    if (only->function == kAdd) return Reduction::kSum;
    if (only->function == kMul) return Reduction::kProduct;
    if (only->function == kMinimum || only->function == kLogicalAnd) return Reduction::kMinimum;
    if (only->function == kMaximum || only->function == kLogicalOr) return Reduction::kMaximum;
  }
  unsupported("its subgraph is not a single sum, product, minimum or maximum");
}

ops::internal::ScatterMode scatter_mode_of(std::optional<Reduction> reduction) {
  using enum ops::internal::ScatterMode;
  if (!reduction) return kReplace;
  if (reduction == Reduction::kSum) return kAdd;
  if (reduction == Reduction::kProduct) return kMultiply;
  return reduction == Reduction::kMinimum ? kMinimum : kMaximum;
}

// Reads the window of a ReduceWindow from its arguments 2 to 6. In `list`, `each` is the number of entries
// for each axis, and `otherwise` is their default. Lists whose default is 1 must be positive.
struct ReductionWindow {
  explicit ReductionWindow(const NodeView& node) {
    const auto list = [&](std::size_t at, std::size_t each, std::int32_t otherwise) {
      if (!node.has_input(at) || node.elements(at) == 0) return Integers(each * node.rank(0), otherwise);
      Integers values = node.integers(at);
      if (values.size() != each * node.rank(0) || (otherwise == 1 && std::ranges::min(values) < 1))
        invalid("its window does not suit an input of shape {}", to_string(node.shape(0)));
      return values;
    };
    sizes = list(2, 1, 1);
    strides = list(3, 1, 1);
    dilations = list(4, 1, 1);
    input_dilations = list(5, 1, 1);
    const Integers paddings = list(6, 2, 0);
    widths.resize(paddings.size());
    for (std::size_t axis = 0; axis < node.rank(0); ++axis) {
      widths[axis] = paddings[2 * axis];
      widths[node.rank(0) + axis] = paddings[2 * axis + 1];
      const std::int64_t size = node.shape(0)[axis];
      const std::int64_t padded = (size == 0 ? 0 : (size - 1) * input_dilations[axis] + 1) +
                                  paddings[2 * axis] + paddings[2 * axis + 1];
      const std::int64_t travel = to_size(padded) - ((sizes[axis] - std::int64_t{1}) * dilations[axis] + 1);
      output.push_back(to_size(travel < 0 ? 0 : travel / strides[axis] + 1));
    }
  }

  // Returns the [outputs, size] positions that the windows cover along one axis of the padded input.
  Value taps(Emitter& emitter, std::size_t axis) const {
    const auto size = static_cast<std::uint32_t>(sizes[axis]);
    return binary(
        emitter, OperationCode::kAdd,
        binary(emitter, OperationCode::kMul, positions_in(emitter, {output[axis], 1}), strides[axis]),
        binary(emitter, OperationCode::kMul, positions_in(emitter, {size}), dilations[axis]));
  }

  Integers sizes;
  Integers strides;
  Integers dilations;
  Integers input_dilations;
  Integers widths;  // Those before each axis, then those after.
  Dimensions output;
};

SubgraphIndex chosen_branch(const Case& op, const NodeView& node) {
  const std::int32_t number = node.integer(0);
  return number >= 0 && number < std::ssize(op.branches) ? op.branches[number] : op.branches.back();
}

}  // namespace

void GatherSlices::infer(Inference& node) const {
  const Dimensions sizes = to_shape(slice_sizes);
  check_slices_fit(sizes, node.shape(0));
  node.set_shape(SliceGeometry(layout, node).slices_shape(sizes));
  node.set_partial_copy_work();
}

void GatherSlices::lower(const Lowering& node, Emitter& emitter) const {
  const Value positions =
      SliceGeometry(layout, node)
          .positions(emitter, node.input(1), to_shape(slice_sizes), /*clamp_starts=*/true);
  node.set_copied(emitter.emit(ops::internal::kGather, {flattened_tensor(node.input(0)), positions, 0}));
}

void ScatterSlices::infer(Inference& node) const {
  const SliceGeometry geometry(layout, node);
  if (node.rank(2) != geometry.rank() ||
      geometry.slices_shape(geometry.slice_sizes(node.shape(2))) != node.shape(2))
    invalid("updates of shape {} do not suit indices of shape {}", to_string(node.shape(2)),
            to_string(node.shape(1)));
  check_slices_fit(geometry.slice_sizes(node.shape(2)), node.shape(0));
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void ScatterSlices::lower(const Lowering& node, Emitter& emitter) const {
  if (node.elements(2) == 0) {
    node.set_copied(node.input(0));
    return;
  }
  const SliceGeometry geometry(layout, node);
  const Value positions = flattened_tensor(geometry.positions(
      emitter, node.input(1), geometry.slice_sizes(node.shape(2)), /*clamp_starts=*/false));
  node.set_copied(emitter.emit(
      ops::internal::kScatterNd,
      {as_plain(emitter, flattened_tensor(node.input(0))), positions.as(joined(positions.shape(), {1})),
       as_plain(emitter, node.input(2)), parameter(scatter_mode_of(reduction_in(node, combiner))), true}));
}

void ReduceWindow::infer(Inference& node) const {
  // This gives the node its class of work even if the next line throws because the window is not known yet.
  node.set_work(WorkClass::kPooling);
  const ReductionWindow window(node);
  node.set_shape(window.output);
  const auto taps = static_cast<double>(element_count(to_shape(window.sizes)));
  node.set_work(WorkClass::kPooling, 0, taps * static_cast<double>(element_count(window.output)));
}

// A window is the product of its axes, so reducing along each axis in turn reduces over all of it.
void ReduceWindow::lower(const Lowering& node, Emitter& emitter) const {
  const ReductionWindow window(node);
  const std::optional<Reduction> chosen = combiner ? reduction_in(node, *combiner) : reduction;
  if (!chosen) unsupported("its subgraph is empty");
  const auto reduce = [&](const Value& values, std::size_t axis) {
    return emitter.emit(ops::internal::kReduce, {values, parameter(*chosen), static_cast<std::int32_t>(axis)})
        .as(without_axis(values.shape(), axis));
  };
  const Value initial = as_plain(emitter, node.input(1)).as({});
  Value x = as_plain(emitter, node.input(0));
  if (x.rank() > 0)
    x = emitter.emit(ops::internal::kPad, {x, window.widths, parameter(ops::internal::PadMode::kConstant),
                                           initial, Omitted{}, window.input_dilations});
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (window.sizes[axis] == 1 && window.strides[axis] == 1) continue;
    x = reduce(emitter.emit(ops::internal::kGather,
                            {x, window.taps(emitter, axis), static_cast<std::int32_t>(axis)}),
               axis + 1);
  }
  // The initial value takes part in every window, so it is combined with each result once here.
  node.set_copied(reduce(stack(emitter, {broadcast_to(emitter, initial, x.shape()), x}, 0), 0));
}

void Case::infer(Inference& node) const {
  if (branches.empty()) invalid("it has no branches");
  // Until the branch is known, the costliest one gives the work and the estimates of the shapes.
  std::optional<Inference::Call> costliest;
  bool shapes_agree = true;
  for (const SubgraphIndex branch : node.is_known(0) ? std::vector{chosen_branch(*this, node)} : branches) {
    Inference::Call call = node.call(branch, node.arguments(1));
    if (costliest)
      shapes_agree &= std::ranges::equal(call.outputs, costliest->outputs, {}, &Value::shape, &Value::shape);
    shapes_agree &= std::ranges::none_of(call.outputs, &Value::has_run_time_shape);
    if (!costliest || !call.work.is_known() ||
        (costliest->work.is_known() && call.work.operations() > costliest->work.operations()))
      costliest = std::move(call);
  }
  if (!node.is_known(0)) {
    costliest->work.is_estimate = true;
    for (Value& output : costliest->outputs) output.constant = nullptr;
  }
  node.add_work(costliest->work);
  node.set_outputs(*costliest);
  if (!shapes_agree) throw NeedsRunTimeValues();
}

void Case::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.set_all_copied(node.scope().lower_inline(chosen_branch(*this, node), node.inputs(1)));
}

}  // namespace nnemu::source
