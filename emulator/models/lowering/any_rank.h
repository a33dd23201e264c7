#pragma once

#include <array>
#include <functional>

#include "emulator/models/lowering/emitter.h"

// Ways to use an NNAPI operation on ranks and types that it does not take.
namespace nnemu::source {

// A tensor, for an operation that works along one axis of it.
struct AxisView {
  Value value;
  std::int32_t axis;
};
// As [before, axis, after].
AxisView merged_around(const Value& x, std::size_t axis);
// Merged only if its rank is too high.
AxisView view_around(const Value& x, std::size_t axis);

// What an operation does to one axis. All zeros leaves the axis alone.
using AxisSetting = std::array<std::int32_t, 3>;
using AxisSettings = std::vector<AxisSetting>;
// Applies the operation once, or for a high rank once for each axis that it changes.
Value along_axes(const Value& x, const AxisSettings& settings,
                 const std::function<Value(const Value&, const AxisSettings&)>& apply);

// For an operation that only copies elements, and takes no booleans.
Value move_any_type(Emitter& emitter, const Values& inputs, const std::function<Value(const Values&)>& move);
// For one that takes no int32 either.
Value move_without_int32(Emitter& emitter, const Values& inputs,
                         const std::function<Value(const Values&)>& move);

}  // namespace nnemu::source
