#pragma once

#include <optional>
#include <vector>

#include "emulator/models/lowering/any_rank.h"

// These copy elements, for tensors of any rank and type. All throw InvalidModel for shapes that do not fit.
namespace nnemu::source {

// The positions taken along one axis.
struct AxisRange {
  std::int64_t begin = 0;
  std::int64_t count = 0;
  std::int64_t stride = 1;
};

// Takes one range for each axis. `code` is the preferred operation, SLICE or STRIDED_SLICE. A stride other
// than 1 needs STRIDED_SLICE, and otherwise int32 needs SLICE. If Emitter::suits_nnapi(x) is false, it emits
// the internal slice.
Value slice(Emitter& emitter, const Value& x, const std::vector<AxisRange>& ranges, OperationCode code);
Value slice_axis(Emitter& emitter, const Value& x, std::size_t axis, const AxisRange& range);

// Splits into equal parts.
Values split(Emitter& emitter, const Value& x, std::size_t axis, std::size_t count);
// `result` gives the output's element type and quantisation. The shape is computed from `parts`.
Value concatenate(Emitter& emitter, const Values& parts, std::size_t axis, const OperandType& result);
// Joins along a new axis.
Value stack(Emitter& emitter, const Values& parts, std::size_t axis);

Value transpose(Emitter& emitter, const Value& x, const Integers& permutation);
Value tile(Emitter& emitter, const Value& x, const Dimensions& multiples);
Value broadcast_to(Emitter& emitter, const Value& x, const Dimensions& shape);
Value gather(Emitter& emitter, const Value& x, std::size_t axis, const Value& indices);

// Returns the int32 constant 0, 1, 2 and so on, in that shape.
Value positions_in(Emitter& emitter, const Dimensions& shape);

// `paddings` holds the counts before and after each axis. Without a value it fills with 0, which a quantised
// tensor stores as its zero point.
Value pad(Emitter& emitter, const Value& x, const Integers& paddings, const std::optional<Value>& value = {});
// Mode 0 leaves the edge out of the mirror image, and mode 1 repeats it.
Value mirror_pad(Emitter& emitter, const Value& x, const Integers& paddings, std::int32_t mode);

}  // namespace nnemu::source
