#include "emulator/models/lowering/movement.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/movement.h"

namespace nnemu::source {
namespace {

// In this function and the next, a setting is {begin, count, stride}. One that is all zeros takes the whole
// axis.
Value emit_slice(Emitter& emitter, const Value& x, const AxisSettings& settings) {
  Integers begins;
  Integers counts;
  for (const auto& [begin, count, stride] : settings) {
    begins.push_back(begin);
    counts.push_back(stride == 0 ? static_cast<std::int32_t>(x.dimension(counts.size())) : count);
  }
  return move_any_type(emitter, {x}, [&](const Values& in) {
    return emitter.emit(OperationCode::kSlice, {in[0], begins, counts});
  });
}

Value emit_strided_slice(Emitter& emitter, const Value& x, const AxisSettings& settings) {
  Integers begins;
  Integers ends;
  Integers strides;
  std::int32_t end_mask = 0;
  for (const auto& [begin, count, stride] : settings) {
    const std::int32_t end = begin + (count - 1) * stride + (stride > 0 ? 1 : -1);
    // The end is -1 for a backward slice that reaches element 0, and for an all-zero setting. NNAPI would
    // count that from the back, so the mask says instead to run as far as the axis goes.
    if (end < 0) end_mask |= 1 << ends.size();
    begins.push_back(begin);
    ends.push_back(end);
    strides.push_back(stride == 0 ? 1 : stride);
  }
  return move_without_int32(emitter, {x}, [&](const Values& in) {
    // The last three inputs are the begin mask, the end mask and the mask of axes to remove.
    return emitter.emit(OperationCode::kStridedSlice, {in[0], begins, ends, strides, 0, end_mask, 0});
  });
}

AxisSettings padding_settings(const Value& x, const Integers& paddings) {
  if (paddings.size() != 2 * x.rank())
    invalid("{} paddings do not suit shape {}", paddings.size(), to_string(x.shape()));
  AxisSettings settings;
  for (std::size_t axis = 0; axis < x.rank(); ++axis)
    settings.push_back({paddings[2 * axis], paddings[2 * axis + 1]});
  return settings;
}

Value paddings_constant(const AxisSettings& settings) {
  Integers paddings;
  for (const AxisSetting& setting : settings) paddings.insert(paddings.end(), {setting[0], setting[1]});
  return integers_constant({static_cast<std::uint32_t>(settings.size()), 2}, std::move(paddings));
}

// Moves each run of neighbouring axes to its position in turn, by swapping the middle two of four merged
// dimensions.
Value transpose_in_runs(Emitter& emitter, Value x, const Integers& permutation) {
  Integers order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t to = 0; to < order.size(); ++to) {
    const std::size_t from = std::ranges::find(order, permutation[to]) - order.begin();
    if (from == to) continue;
    std::size_t end = from;
    while (end < order.size() && order[end] == permutation[to + end - from]) ++end;
    Dimensions shape = x.shape();
    const Value merged = x.as({extent(shape, 0, to), extent(shape, to, from), extent(shape, from, end),
                               extent(shape, end, shape.size())});
    std::rotate(shape.begin() + to, shape.begin() + from, shape.begin() + end);
    std::rotate(order.begin() + to, order.begin() + from, order.begin() + end);
    x = emitter.emit(OperationCode::kTranspose, {merged, Integers{0, 2, 1, 3}}).as(shape);
  }
  return x;
}

Value emit_internal_slice(Emitter& emitter, const Value& x, const std::vector<AxisRange>& ranges) {
  Integers starts;
  Integers ends;
  Integers steps;
  for (const auto& [begin, count, given_stride] : ranges) {
    const std::int64_t stride = count > 1 ? given_stride : 1;
    const std::int64_t end = begin + (count - 1) * stride + (stride > 0 ? 1 : -1);
    starts.push_back(static_cast<std::int32_t>(begin));
    ends.push_back(end < 0 ? std::numeric_limits<std::int32_t>::min() : static_cast<std::int32_t>(end));
    steps.push_back(static_cast<std::int32_t>(stride));
  }
  return emitter.emit(ops::internal::kSlice, {x, starts, ends, Omitted{}, steps});
}

Value emit_internal_pad(Emitter& emitter, const Value& x, const Integers& paddings,
                        ops::internal::PadMode mode, const std::optional<Value>& value) {
  if (x.rank() == 0) return x;
  const AxisSettings settings = padding_settings(x, paddings);
  Integers widths;
  for (const std::size_t side : {0, 1}) {
    for (const AxisSetting& setting : settings) widths.push_back(setting[side]);
  }
  Emitter::Arguments arguments{x, widths, ops::internal::parameter(mode)};
  if (value) arguments.emplace_back(relabel(emitter, *value, x.type));
  return emitter.emit(ops::internal::kPad, arguments);
}

// No operation moves per-channel weights, so their stored numbers are moved and labelled again.
Value transpose_channels(Emitter& emitter, Value weights, const Integers& permutation) {
  ChannelScales channels = *weights.type.channels;
  channels.dimension =
      static_cast<std::uint32_t>(std::ranges::find(permutation, channels.dimension) - permutation.begin());
  weights.type = {kQS, weights.shape(), 1};
  Value moved = transpose(emitter, weights, permutation);
  if (!moved.constant) unsupported("its per-channel weights are too large to rearrange");
  moved.type = {kPerChannel, moved.shape(), 0, 0, std::make_shared<const ChannelScales>(std::move(channels))};
  return moved;
}

}  // namespace

Value slice(Emitter& emitter, const Value& x, const std::vector<AxisRange>& ranges, OperationCode code) {
  Dimensions shape = x.of_rank(ranges.size()).shape();
  AxisSettings settings(ranges.size());
  bool has_stride = false;
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    const auto [begin, count, given_stride] = ranges[axis];
    const std::int64_t stride = count > 1 ? given_stride : 1;
    const std::int64_t last = begin + (count - 1) * stride;
    if (count < 0 || (count > 0 && (std::min(begin, last) < 0 || std::max(begin, last) >= shape[axis]))) {
      invalid("{} elements from position {} do not lie in axis {} of {}", count, begin, axis,
              to_string(x.shape()));
    }
    if (count != shape[axis] || stride != 1) {
      settings[axis] = {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(count),
                        static_cast<std::int32_t>(stride)};
    }
    has_stride |= stride != 1;
    shape[axis] = to_size(count);
  }
  if (std::ranges::count(shape, 0U) > 0) return emitter.filled(x.type.with_dimensions(shape), 0);
  if (shape == x.shape() && !has_stride) return x;
  if (!emitter.suits_nnapi(x)) return emit_internal_slice(emitter, x, ranges);
  const bool is_plain = !has_stride && (code == OperationCode::kSlice || x.code() == kI32);
  return along_axes(x, settings, [&](const Value& part, const AxisSettings& cuts) {
    return is_plain ? emit_slice(emitter, part, cuts) : emit_strided_slice(emitter, part, cuts);
  });
}

Value slice_axis(Emitter& emitter, const Value& x, std::size_t axis, const AxisRange& range) {
  std::vector<AxisRange> ranges;
  for (const std::uint32_t size : x.shape()) ranges.push_back({0, size});
  ranges[axis_in(x.rank(), static_cast<std::int64_t>(axis))] = range;
  return slice(emitter, x, ranges, OperationCode::kSlice);
}

Values split(Emitter& emitter, const Value& x, std::size_t axis, std::size_t count) {
  if (count == 0 || x.dimension(axis) % count != 0) {
    invalid("axis {} of {} cannot be split in {}", axis, to_string(x.shape()), count);
  }
  const auto size = static_cast<std::int64_t>(x.dimension(axis) / count);
  emitter.budget().use_operands(count);
  Values parts;
  if (count == 1 || x.code() == kB8 || !emitter.suits_nnapi(x) || x.elements() == 0) {
    for (std::int64_t at = 0; std::cmp_less(at, count); ++at)
      parts.push_back(slice_axis(emitter, x, axis, {at * size, size}));
    return parts;
  }
  const AxisView view = view_around(x, axis);
  parts = emitter.emit_many(OperationCode::kSplit, {view.value, view.axis, static_cast<std::int32_t>(count)},
                            std::vector(count, x.element_type()));
  for (Value& part : parts) part = part.as(with_size(x.shape(), axis, size));
  return parts;
}

Value concatenate(Emitter& emitter, const Values& parts, std::size_t axis, const OperandType& result) {
  Values views;
  std::int64_t total = 0;
  for (const Value& part : parts) {
    total += part.dimension(axis);
    if (with_size(part.shape(), axis, 0) != with_size(parts[0].shape(), axis, 0)) {
      invalid("shapes {} and {} cannot be joined along axis {}", to_string(parts[0].shape()),
              to_string(part.shape()), axis);
    }
    if (part.elements() != 0) views.push_back(view_around(part, axis).value);
  }
  const Dimensions shape = with_size(parts[0].shape(), axis, total);
  if (views.empty()) return emitter.filled(result.with_dimensions(shape), 0);
  if (views.size() == 1) return views[0].as(shape);
  if (!emitter.suits_nnapi(parts[0])) {
    Emitter::Arguments arguments{view_around(parts[0], axis).axis};
    for (const Value& view : views) arguments.emplace_back(convert(emitter, view, result));
    return emitter.emit(ops::internal::kConcatenate, arguments, result).as(shape);
  }
  const auto join = [&](const Values& in) {
    Emitter::Arguments arguments(in.begin(), in.end());
    arguments.emplace_back(view_around(parts[0], axis).axis);
    return emitter.emit(OperationCode::kConcatenation, arguments,
                        in[0].is_quant8() ? result : in[0].element_type());
  };
  return move_without_int32(emitter, views, join).as(shape);
}

Value stack(Emitter& emitter, const Values& parts, std::size_t axis) {
  Dimensions shape = parts[0].shape();
  // Joining along an axis that exists gives the same bytes, and spares a RESHAPE of each part.
  const bool needs_axis = axis == shape.size();
  shape.insert(shape.begin() + axis, 1);
  Values pieces;
  for (const Value& part : parts) {
    if (part.shape() != parts[0].shape()) {
      invalid("shapes {} and {} cannot be stacked", to_string(parts[0].shape()), to_string(part.shape()));
    }
    pieces.push_back(needs_axis ? part.as(shape) : part);
  }
  return concatenate(emitter, pieces, axis, parts[0].element_type())
      .as(with_size(shape, axis, std::ssize(parts)));
}

Value transpose(Emitter& emitter, const Value& x, const Integers& permutation) {
  const Dimensions shape = permuted(x.shape(), permutation);
  if (std::ranges::is_sorted(permutation)) return x;
  if (x.type.channels) return transpose_channels(emitter, x, permutation);
  if (x.elements() == 0) return x.as(shape);
  if (!emitter.suits_nnapi(x)) return emitter.emit(ops::internal::kTranspose, {x, permutation});
  return move_without_int32(emitter, {x}, [&](const Values& in) {
    return x.rank() > kCarriedRank ? transpose_in_runs(emitter, in[0], permutation)
                                   : emitter.emit(OperationCode::kTranspose, {in[0], permutation});
  });
}

Value tile(Emitter& emitter, const Value& x, const Dimensions& multiples) {
  Dimensions shape = x.of_rank(multiples.size()).shape();
  AxisSettings settings(multiples.size());
  for (std::size_t axis = 0; axis < multiples.size(); ++axis) {
    shape[axis] = to_size(std::int64_t{shape[axis]} * multiples[axis]);
    // A setting counts the extra copies, because along_axes() takes zero to mean no change.
    settings[axis] = {static_cast<std::int32_t>(multiples[axis]) - 1};
  }
  if (std::ranges::count(shape, 0U) > 0) return emitter.filled(x.type.with_dimensions(shape), 0);
  if (shape == x.shape()) return x;
  if (!emitter.suits_nnapi(x)) return emitter.emit(ops::internal::kTile, {x, to_integers(multiples)});
  return along_axes(x, settings, [&](const Value& part, const AxisSettings& extra_copies) {
    Integers counts;
    for (const AxisSetting& extra : extra_copies) counts.push_back(extra[0] + 1);
    return move_any_type(emitter, {part}, [&](const Values& in) {
      return emitter.emit(OperationCode::kTile, {in[0], counts});
    });
  });
}

Value broadcast_to(Emitter& emitter, const Value& x, const Dimensions& shape) {
  if (broadcast_shape(x.shape(), shape) != shape) {
    invalid("shape {} does not broadcast to {}", to_string(x.shape()), to_string(shape));
  }
  const Value aligned = x.as(with_rank(x.shape(), shape.size()));
  Dimensions multiples = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (aligned.dimension(axis) != 1) multiples[axis] = 1;
  }
  return tile(emitter, aligned, multiples);
}

Value gather(Emitter& emitter, const Value& x, std::size_t axis, const Value& indices) {
  Dimensions shape = without_axis(x.shape(), axis);
  shape.insert(shape.begin() + axis, indices.shape().begin(), indices.shape().end());
  if (indices.elements() == 0) return emitter.filled(x.type.with_dimensions(shape), 0);
  if (!emitter.prefers_nnapi()) {
    return emitter.emit(ops::internal::kGather, {x, indices, static_cast<std::int32_t>(axis)}).as(shape);
  }
  const bool fits = std::max(x.rank(), shape.size()) <= kCarriedRank;
  const AxisView view = fits ? view_around(x, axis) : merged_around(x, axis);
  const Value positions = fits ? indices : indices.as({static_cast<std::uint32_t>(indices.elements())});
  const auto pick = [&](const Values& in) {
    return emitter.emit(OperationCode::kGather, {in[0], view.axis, positions});
  };
  return move_any_type(emitter, {view.value}, pick).as(shape);
}

Value positions_in(Emitter& emitter, const Dimensions& shape) {
  const OperandType type{kI32, shape};
  check_size(type);
  emitter.budget().allocate(type.elements() * sizeof(std::int32_t));
  Integers positions(type.elements());
  std::iota(positions.begin(), positions.end(), 0);
  return integers_constant(shape, std::move(positions));
}

Value pad(Emitter& emitter, const Value& x, const Integers& paddings, const std::optional<Value>& value) {
  if (!emitter.suits_nnapi(x))
    return emit_internal_pad(emitter, x, paddings, ops::internal::PadMode::kConstant, value);
  return along_axes(x, padding_settings(x, paddings), [&](const Value& part, const AxisSettings& settings) {
    return move_without_int32(emitter, value ? Values{part, *value} : Values{part}, [&](const Values& in) {
      if (!value) return emitter.emit(OperationCode::kPad, {in[0], paddings_constant(settings)});
      const double stored = in[1].number();
      const Emitter::Argument fill =
          in[1].is_quant8() ? Emitter::Argument(static_cast<std::int32_t>(stored)) : stored;
      return emitter.emit(OperationCode::kPadV2, {in[0], paddings_constant(settings), fill});
    });
  });
}

Value mirror_pad(Emitter& emitter, const Value& x, const Integers& paddings, std::int32_t mode) {
  if (!emitter.suits_nnapi(x)) {
    using enum ops::internal::PadMode;
    return emit_internal_pad(emitter, x, paddings, mode == 0 ? kReflect : kSymmetric, std::nullopt);
  }
  return along_axes(x, padding_settings(x, paddings), [&](const Value& part, const AxisSettings& settings) {
    return move_any_type(emitter, {part}, [&](const Values& in) {
      return emitter.emit(OperationCode::kMirrorPad, {in[0], paddings_constant(settings), mode});
    });
  });
}

}  // namespace nnemu::source
