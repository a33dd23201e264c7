#include "emulator/models/lowering/any_rank.h"

#include <algorithm>

#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"

namespace nnemu::source {
namespace {

bool is_exact_as_float(const Value& value) {
  constexpr std::int32_t kExactBelow = 1 << 24;
  constexpr std::size_t kMaxChecked = 1024;
  return value.constant && value.elements() <= kMaxChecked &&
         std::ranges::all_of(value.integers(),
                             [](std::int32_t x) { return x > -kExactBelow && x < kExactBelow; });
}

}  // namespace

AxisView merged_around(const Value& x, std::size_t axis) {
  return {x.as({extent(x.shape(), 0, axis), x.dimension(axis), extent(x.shape(), axis + 1, x.rank())}), 1};
}

AxisView view_around(const Value& x, std::size_t axis) {
  return x.rank() > kCarriedRank ? merged_around(x, axis) : AxisView{x, static_cast<std::int32_t>(axis)};
}

Value along_axes(const Value& x, const AxisSettings& settings,
                 const std::function<Value(const Value&, const AxisSettings&)>& apply) {
  if (settings == AxisSettings(settings.size())) return x;
  if (x.rank() <= kCarriedRank) return apply(x, settings);
  Value result = x;
  for (std::size_t axis = 0; axis < settings.size(); ++axis) {
    if (settings[axis] == AxisSetting{}) continue;
    const Value changed = apply(merged_around(result, axis).value, {{}, settings[axis], {}});
    result = changed.as(with_size(result.shape(), axis, changed.dimension(1)));
  }
  return result;
}

Value move_any_type(Emitter& emitter, const Values& inputs, const std::function<Value(const Values&)>& move) {
  if (inputs.front().code() != kB8) return move(inputs);
  Values numbers;
  for (const Value& input : inputs) numbers.push_back(emitter.to_numbers(input));
  return emitter.to_flags(move(numbers));
}

Value move_without_int32(Emitter& emitter, const Values& inputs,
                         const std::function<Value(const Values&)>& move) {
  if (!std::ranges::all_of(inputs, [](const Value& input) { return input.code() == kI32; })) {
    return move_any_type(emitter, inputs, move);
  }
  const auto move_as_float = [&](Values parts) {
    for (Value& part : parts) part = cast(emitter, part, {kF32});
    return cast(emitter, move(parts), {kI32});
  };
  if (std::ranges::all_of(inputs, is_exact_as_float)) return move_as_float(inputs);

  // A float32 holds only 24 bits, so the two halves of each integer are moved separately.
  // Dividing by kHalfway gives the upper 16 bits, and the remainder is the lower 16.
  constexpr double kHalfway = 1 << 16;
  using enum OperationCode;
  Values high;
  Values low;
  for (const Value& input : inputs) {
    high.push_back(binary(emitter, kDiv, input, kHalfway));
    low.push_back(binary(emitter, kSub, input, binary(emitter, kMul, high.back(), kHalfway)));
  }
  const Value moved_high = binary(emitter, kMul, move_as_float(high), kHalfway);
  return binary(emitter, kAdd, moved_high, move_as_float(low));
}

}  // namespace nnemu::source
