#pragma once

#include "emulator/models/tflite/blocks/any_rank.h"

// Copying of elements, for tensors of any rank and type. All throw Malformed for shapes that do not fit.
namespace nnemu::tflite {

// The positions taken along one axis.
struct Range {
  std::int64_t begin = 0;
  std::int64_t count = 0;
  std::int64_t stride = 1;
};

// One range for each axis. `code` is SLICE or STRIDED_SLICE, and is used where it can do the job.
Value slice(Emitter& graph, const Value& x, const std::vector<Range>& ranges, OperationCode code);
Value slice_axis(Emitter& graph, const Value& x, std::size_t axis, const Range& range);

// Equal parts.
Values split(Emitter& graph, const Value& x, std::size_t axis, std::size_t count);
Value concatenate(Emitter& graph, const Values& parts, std::size_t axis, const OperandType& result);
// Along a new axis.
Value stack(Emitter& graph, const Values& parts, std::size_t axis);

Value transpose(Emitter& graph, const Value& x, const Integers& permutation);
Value tile(Emitter& graph, const Value& x, const Dimensions& multiples);
Value broadcast_to(Emitter& graph, const Value& x, const Dimensions& shape);
Value gather(Emitter& graph, const Value& x, std::size_t axis, const Value& indices);

// The int32 constant 0, 1, 2 and so on, in that shape.
Value positions_in(Emitter& graph, const Dimensions& shape);

// `paddings` holds the counts before and after each axis. Without a value, the fill is real zero.
Value pad(Emitter& graph, const Value& x, const Integers& paddings, const std::optional<Value>& value = {});
Value mirror_pad(Emitter& graph, const Value& x, const Integers& paddings, std::int32_t mode);

}  // namespace nnemu::tflite
