#include "emulator/models/operators/onnx/indexing.h"

#include <algorithm>

#include "emulator/models/operators/onnx/math.h"
#include "runtime/operations/internal/search.h"

namespace nnemu::source::onnx {
namespace {

const OperandType kIndexType{OperandCode::kTensorInt64};

// Returns x, flattened if there is no axis, with the axis to work along.
std::pair<Value, std::size_t> along_optional_axis(const Value& x, std::optional<std::int32_t> axis) {
  if (axis) return {x, axis_in(x.rank(), *axis)};
  return {x.as({to_size(as_int(x.elements()))}), 0};
}

// The next three functions run a kernel at once, and throw NeedsRunTimeValues unless its arguments are
// constants. `evaluator` is an Inference or an Emitter.
Value nonzero_coordinates(auto& evaluator, const Value& x) {
  if (x.elements() == 0)
    return {kIndexType.with_dimensions({0, to_size(as_int(x.rank()))}), Constant::copy_of({})};
  return evaluator.evaluate(internal::kNonZero, {x}, {kIndexType}).front();
}

Values unique_slices(auto& evaluator, const Value& x, std::size_t axis, bool sorted) {
  return evaluator.evaluate(internal::kUnique, {x, sorted, as_int(axis)},
                            {x.element_type(), kIndexType, kIndexType, kIndexType});
}

Value selected_boxes(auto& evaluator, const NodeView& node, bool centered) {
  const auto given = [&](std::size_t at) {
    return node.has_input(at) && node.elements(at) != 0 ? std::optional(node.argument(at)) : std::nullopt;
  };
  const Value overlap = given(3).value_or(constant_of({kF32}, {{0.0}}));
  return evaluator
      .evaluate(
          internal::kNonMaxSuppression,
          {node.argument(0), node.argument(1), node.argument(2), overlap, or_omitted(given(4)), centered},
          {kIndexType})
      .front();
}

}  // namespace

void GatherElements::infer(Inference& node) const {
  node.set_shape(node.shape_of_rank(1, node.rank(0)));
  node.set_partial_copy_work();
}

void GatherElements::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(emitter.emit(internal::kGatherElements, {node.input(0), node.input(1), axis}));
}

void BatchedGatherNd::infer(Inference& node) const {
  const std::size_t consumed = std::size_t{to_size(batch_dimensions)} + node.dimension(1, -1);
  if (consumed > node.rank(0)) invalid("its indices have more coordinates than its input has axes");
  node.set_shape(
      joined(axes_of(node.shape(1), 0, node.rank(1) - 1), axes_of(node.shape(0), consumed, node.rank(0))));
  node.set_partial_copy_work();
}

void BatchedGatherNd::lower(const Lowering& node, Emitter& emitter) const {
  node.set_copied(emitter.emit(internal::kGatherNd, {node.input(0), node.input(1), batch_dimensions}));
}

void Scatter::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy, 0, static_cast<double>(node.elements(0) + node.elements(2)));
}

void Scatter::lower(const Lowering& node, Emitter& emitter) const {
  if (node.elements(2) == 0) {
    node.set_copied(node.input(0));
    return;
  }
  Emitter::Arguments arguments{numeric_input(node, emitter, 0), node.input(1),
                               numeric_input(node, emitter, 2)};
  if (axis) arguments.emplace_back(*axis);
  arguments.emplace_back(internal::parameter(mode));
  node.set_copied(emitter.emit(axis ? internal::kScatterElements : internal::kScatterNd, arguments));
}

void UpdateCache::infer(Inference& node) const {
  const std::size_t rows = axis_in(node.rank(0), axis);
  if (rows == 0) invalid("it cannot write along the batch axis");
  if (node.shape(1) != with_size(node.shape(0), rows, node.dimension(1, as_int(rows)))) {
    invalid("an update of shape {} does not fit a cache of shape {}", to_string(node.shape(1)),
            to_string(node.shape(0)));
  }
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy, 0, static_cast<double>(node.elements(1)));
}

void UpdateCache::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  Value rows = math.positions({1, node.dimension(1, axis)});
  if (const auto starts = node.optional_input(2)) {
    rows = math.add(rows, math.int32(*starts).as({node.dimension(0, 0), 1}));
  }
  if (wraps_around)
    rows = math.binary(BinaryFunction::kFloorModulo, rows, scalar_like(rows, node.dimension(0, axis)));
  node.set_copied(math.write_rows(node.input(0), axis_in(node.rank(0), axis), rows, node.input(1)));
}

void OneHotFromPair::infer(Inference& node) const {
  // The depth may be a float.
  const double depth = node.number(1);
  if (!(depth >= 1 && depth < kMaxTensorBytes)) invalid("its depth is {}", depth);
  node.set_shape(with_axis(node.shape(0), axis_in(node.rank(0) + 1, axis), static_cast<std::int64_t>(depth)));
  node.set_work(WorkClass::kCopy);
}

void OneHotFromPair::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::size_t new_axis = axis_in(node.rank(0) + 1, axis);
  const Value pair = node.input(2).as({2});
  node.set_copied(
      emitter.emit(internal::kOneHot,
                   {math.cast(node.input(0), kIndexType), Integers{as_int(node.output_shape()[new_axis])},
                    math.slice(pair, 0, {0, 1}), math.slice(pair, 0, {1, 1}), as_int(new_axis), true},
                   pair.element_type()));
}

void NonZero::infer(Inference& node) const {
  const std::uint32_t rows = to_size(as_int(std::max<std::size_t>(node.rank(0), 1)));
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(0)));
  // The first shape is the largest possible. It stays as the estimate if the next line throws because the
  // values are not known yet. The operators below set their shapes twice for the same reason.
  node.set_shape({rows, to_size(as_int(node.elements(0)))});
  node.set_shape({rows, nonzero_coordinates(node, node.argument(0)).dimension(0)});
}

void NonZero::lower(const Lowering& node, Emitter& emitter) const {
  node.set(transpose(emitter, nonzero_coordinates(emitter, node.input(0)), {1, 0}));
}

void Compress::infer(Inference& node) const {
  const auto [x, picked] = along_optional_axis(node.argument(0), axis);
  node.set_partial_copy_work();
  node.set_shape(with_size(x.shape(), picked, std::min(x.shape()[picked], node.shape_of_rank(1, 1)[0])));
  node.set_shape(with_size(x.shape(), picked, nonzero_coordinates(node, node.argument(1)).dimension(0)));
}

void Compress::lower(const Lowering& node, Emitter& emitter) const {
  const auto [x, picked] = along_optional_axis(node.input(0), axis);
  const Value kept = nonzero_coordinates(emitter, node.input(1));
  node.set_copied(Math(emitter).gather(x, picked, kept.as({kept.dimension(0)})));
}

void UniqueSlices::infer(Inference& node) const {
  const auto [x, compared] = along_optional_axis(node.argument(0), axis);
  node.set_work(WorkClass::kOther, 0, static_cast<double>(x.elements()));
  node.set_shape(x.shape());
  for (std::size_t at = 1; at < 4; ++at) node.set_shape({x.shape()[compared]}, at);
  if (x.elements() == 0) return;
  const Values results = unique_slices(node, x, compared, sorted);
  for (std::size_t at = 0; at < results.size(); ++at) node.set_shape(results[at].shape(), at);
}

void UniqueSlices::lower(const Lowering& node, Emitter& emitter) const {
  const auto [x, compared] = along_optional_axis(node.input(0), axis);
  const Values results = unique_slices(emitter, x, compared, sorted);
  for (std::size_t at = 0; at < results.size(); ++at) node.set(results[at], at);
}

void SelectBoxes::infer(Inference& node) const {
  const Dimensions& scores = node.shape_of_rank(1, 3);
  std::int64_t max_per_class = node.has_input(2) ? scores[2] : 0;
  if (node.has_input(2) && node.is_known(2))
    max_per_class = std::clamp<std::int64_t>(node.integer(2), 0, max_per_class);
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(1)));
  node.set_shape({to_size(max_per_class * extent(scores, 0, 2)), 3});
  if (node.shape(0) != Dimensions{scores[0], scores[2], 4}) {
    invalid("boxes of shape {} do not match scores of shape {}", to_string(node.shape(0)), to_string(scores));
  }
  if (max_per_class != 0 && node.elements(1) != 0)
    node.set_shape(selected_boxes(node, node, centered).shape());
}

void SelectBoxes::lower(const Lowering& node, Emitter& emitter) const {
  node.set(selected_boxes(emitter, node, centered));
}

}  // namespace nnemu::source::onnx
