// Operations that take a range along each axis.

#include <algorithm>
#include <cstdlib>

#include "runtime/operations/input_checks.h"
#include "runtime/operations/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::ops {
namespace {

Result<SliceParameters::Range> plain_range(const OperationView& operation, std::size_t axis) {
  const std::int64_t size = operation.inputs[0].dimension(axis);
  const std::int64_t begin = operation.inputs[1].at<std::int32_t>(axis);
  const std::int64_t asked = operation.inputs[2].at<std::int32_t>(axis);
  const std::int64_t count = asked == -1 ? size - begin : asked;
  if (begin < 0 || count < 0 || begin + count > size)
    return op_failed("begin {} and size {} do not fit axis {}, which has size {}", begin, asked, axis, size);
  return SliceParameters::Range{.begin = begin, .count = static_cast<std::uint32_t>(count)};
}

Result<SliceParameters::Range> strided_range(const OperationView& operation, std::size_t axis) {
  enum Input { kBegin = 1, kEnd, kStrides, kBeginMask, kEndMask, kShrinkMask };
  const auto entry = [&](Input input) { return operation.inputs[input].at<std::int32_t>(axis); };
  const auto masked = [&](Input mask) { return (operation.inputs[mask].integer() >> axis & 1) != 0; };

  const std::int64_t size = operation.inputs[0].dimension(axis);
  const std::int32_t step = entry(kStrides);
  if (step == 0) return op_failed("the stride of axis {} is 0", axis);
  const bool forwards = step > 0;
  // The end is exclusive, so positions run from 0 to size going forwards, and from size - 1 to -1 going
  // backwards.
  const std::int64_t lowest = forwards ? 0 : -1;
  const std::int64_t highest = lowest + size;
  const auto position = [&](Input input) {
    return std::clamp(entry(input) + (entry(input) < 0 ? size : 0), lowest, highest);
  };
  const std::int64_t begin = masked(kBeginMask) ? (forwards ? lowest : highest) : position(kBegin);
  const std::int64_t end = masked(kEndMask) ? (forwards ? highest : lowest) : position(kEnd);

  const std::int64_t distance = std::max<std::int64_t>(forwards ? end - begin : begin - end, 0);
  const std::int64_t pace = std::abs(std::int64_t{step});
  const auto count = static_cast<std::uint32_t>((distance + pace - 1) / pace);
  if (masked(kShrinkMask) && (!forwards || count != 1)) {
    return op_failed(
        "shrink_mask removes axis {}, which needs one element and a positive stride, not {} and {}", axis,
        count, step);
  }
  return SliceParameters::Range{begin, count, step, masked(kShrinkMask)};
}

}  // namespace

Result<SliceParameters> SliceParameters::decode(const OperationView& operation) {
  const bool strided = operation.code == OperationCode::kStridedSlice;
  const auto rank = static_cast<std::uint32_t>(operation.inputs[0].rank());
  for (std::size_t index = 1; index <= (strided ? 3U : 2U); ++index)
    NNEMU_TRY(require_input_shape(operation, index, {rank}));

  SliceParameters parameters;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    NNEMU_TRY_VALUE(range, strided ? strided_range(operation, axis) : plain_range(operation, axis));
    parameters.ranges.push_back(range);
  }
  return parameters;
}

namespace movement {
namespace {

// Android leaves the output's quantisation as declared.
Status infer_slice(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, SliceParameters::decode(operation));
  Dimensions& shape = outputs[0].dimensions;
  shape.clear();
  for (const SliceParameters::Range& range : parameters.ranges) {
    if (!range.dropped) shape.push_back(range.count);
  }
  return {};
}

}  // namespace

void add_slicing(Definitions& all) {
  all.push_back({.code = OperationCode::kSlice,
                 .name = "SLICE",
                 .signatures = {{.types = level3_types(),
                                 .inputs = {tensor("input"), integers("begin"), integers("size")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_slice,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kStridedSlice,
                 .name = "STRIDED_SLICE",
                 .signatures = {{.types = level2_types(),
                                 .inputs = {tensor("input").max_rank(kMaxRank), integers("begin"),
                                            integers("end"), integers("strides"), integer("begin_mask"),
                                            integer("end_mask"), integer("shrink_mask")},
                                 .outputs = {tensor("output")}}},
                 .infer = infer_slice});
}

}  // namespace movement
}  // namespace nnemu::ops
