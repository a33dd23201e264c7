#pragma once

#include <array>
#include <functional>

#include "emulator/models/lowering/emitter.h"

// These let one of NNAPI's operations work on ranks and types that it does not take.
namespace nnemu::source {

// A tensor as it is given to an operation that works along one of its axes.
struct AxisView {
  Value value;
  std::int32_t axis;
};
// Views the tensor as [before, axis, after].
AxisView merged_around(const Value& x, std::size_t axis);
// Merges axes like merged_around() if the rank is above kCarriedRank, and otherwise keeps the shape.
AxisView view_around(const Value& x, std::size_t axis);

// The parameters of an operation for one axis, such as the begin, count and stride of a slice. If all are
// zero, the operation leaves that axis alone.
using AxisSetting = std::array<std::int32_t, 3>;
using AxisSettings = std::vector<AxisSetting>;
// Calls `apply` once with all the settings if the rank is at most kCarriedRank. Otherwise calls it once for
// each axis that changes, on a view from merged_around().
Value along_axes(const Value& x, const AxisSettings& settings,
                 const std::function<Value(const Value&, const AxisSettings&)>& apply);

// Applies an operation that only copies elements and takes no booleans. Booleans go through it as floats.
Value move_any_type(Emitter& emitter, const Values& inputs, const std::function<Value(const Values&)>& move);
// Works like move_any_type(), for an operation that takes neither booleans nor int32.
Value move_without_int32(Emitter& emitter, const Values& inputs,
                         const std::function<Value(const Values&)>& move);

}  // namespace nnemu::source
