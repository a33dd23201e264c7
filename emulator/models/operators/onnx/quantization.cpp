#include "emulator/models/operators/onnx/quantization.h"

#include <algorithm>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/operators/onnx/math.h"
#include "emulator/models/operators/onnx/windows.h"
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/linear_algebra.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu::source::onnx {
namespace {

const OperandType kByteType{OperandCode::kTensorUint8};

// Quantises or dequantises argument 0.
Value converted(const Lowering& node, Emitter& emitter, OperationCode code, std::int32_t axis,
                std::int32_t block_size, const OperandType& result) {
  const auto convert_along = [&](const Value& x, std::int32_t along, std::int32_t block) {
    return emitter.emit(code, {x, node.input(1), or_omitted(node.optional_input(2)), along, block}, result)
        .as(x.shape());
  };
  if (node.elements(1) != 1) return convert_along(node.input(0), axis, block_size);
  return in_source_layout(emitter, {node.input(0)}, [&](const Values& in, const Integers& /*axes*/) {
    return convert_along(in[0], 0, 0);
  });
}

std::uint32_t numbers_in_a_byte(std::int32_t bits) {
  if (bits != 2 && bits != 4 && bits != 8) invalid("its weights have {} bits, and not 2, 4 or 8", bits);
  return 8 / bits;
}

// Unpacks the last axis, and keeps `count` numbers of it. The first number is in the lowest bits of a byte.
Value unpacked(const Math& math, const Value& bytes, std::int32_t bits, std::uint32_t count) {
  std::vector<double> shifts;
  for (std::int32_t shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  const std::size_t last = axis_in(bytes.rank(), -1);
  Value numbers = math.cast(bytes, kByteType).as({to_size(as_int(bytes.elements())), 1});
  numbers = math.binary(BinaryFunction::kShiftRight, numbers,
                        constant_of(kByteType.with_dimensions({numbers_in_a_byte(bits)}), shifts));
  numbers = math.binary(BinaryFunction::kAnd, numbers, scalar_like(numbers, (1 << bits) - 1));
  return math.slice(
      numbers.as(with_size(bytes.shape(), last, std::int64_t{bytes.shape()[last]} * numbers_in_a_byte(bits))),
      last, {0, count});
}

// Returns the default zero point of unsigned numbers with that many bits.
Value middle_of_range(std::int32_t bits) {
  return constant_of(kByteType, {{static_cast<double>(1 << (bits - 1))}});
}

}  // namespace

void QuantizeLinear::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kConversion);
}

void QuantizeLinear::lower(const Lowering& node, Emitter& emitter) const {
  Value result = converted(node, emitter, internal::kQuantize, axis, block_size, node.output_type());
  const ElementType type = node.output_tensor().type;
  if (type == ElementType::kInt4 || type == ElementType::kUint4) {  // These are carried in bytes.
    const Math math(emitter);
    result = as_plain(emitter, result);
    const double lowest = type == ElementType::kInt4 ? -8 : 0;
    result = math.binary(BinaryFunction::kMaximum, result, scalar_like(result, lowest));
    result = math.binary(BinaryFunction::kMinimum, result, scalar_like(result, lowest + 15));
  }
  node.set_copied(result);
}

void DequantizeLinear::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_shape(node.shape(0), 1);
  node.set_work(WorkClass::kConversion, 0, static_cast<double>(node.elements(0)));
}

void DequantizeLinear::lower(const Lowering& node, Emitter& emitter) const {
  node.set(converted(node, emitter, internal::kDequantize, axis, block_size, node.input(1).element_type()));
  if (node.has_output(1)) node.set_copied(node.input(0), 1);
}

void DynamicQuantizeLinear::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_shape({}, 1);
  node.set_shape({}, 2);
  // One pass finds the range, and another converts.
  node.set_work(WorkClass::kConversion, 0, 2 * static_cast<double>(node.elements(0)));
}

void DynamicQuantizeLinear::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  const Value zero = scalar_like(x, 0);
  const Integers axes = axes_from(0, x.rank());
  const Value low = math.binary(BinaryFunction::kMinimum,
                                math.reduce(Reduction::kMinimum, x, axes, /*keep_axes=*/false), zero);
  const Value high = math.binary(BinaryFunction::kMaximum,
                                 math.reduce(Reduction::kMaximum, x, axes, /*keep_axes=*/false), zero);
  const Value scale = math.select(math.compare(Comparison::kEqual, low, high), scalar_like(x, 1),
                                  math.divide(math.subtract(high, low), scalar_like(x, 255)));
  const Value zero_point =
      emitter.emit(internal::kQuantize, {math.subtract(zero, low), scale}, node.output_type());
  node.set_copied(emitter.emit(internal::kQuantize, {x, scale, zero_point}, node.output_type()));
  node.set(scale, 1);
  node.set_copied(zero_point, 2);
}

void IntegerMatrixProduct::infer(Inference& node) const {
  const Dimensions shape = product_shape(node.shape(0), node.shape(1));
  node.set_shape(shape);
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(element_count(shape)) * node.dimension(0, -1));
}

void IntegerMatrixProduct::lower(const Lowering& node, Emitter& emitter) const {
  const Value a = as_left_matrix(node.input(0));
  const Value b = as_right_matrix(node.input(1));
  // The shape is stated because the operation infers none while a zero point is not known.
  node.set(emitter.emit(internal::kIntegerMatMul,
                        {a, b, or_omitted(node.optional_input(2)), or_omitted(node.optional_input(3))},
                        {kI32, product_shape(a.shape(), b.shape())}));
}

void IntegerConvolution::infer(Inference& node) const { infer_convolution(node, window); }

void IntegerConvolution::lower(const Lowering& node, Emitter& emitter) const {
  const std::vector<WindowAxis> axes =
      slide(window, spatial_sizes(node.shape(0)), spatial_sizes(node.shape(1)));
  // A filter's axes are in the same order as an image's, so the same transposition suits both.
  Emitter::Arguments arguments{to_channels_last(emitter, node.input(0), Layout::kChannelsFirst),
                               to_channels_last(emitter, node.input(1), Layout::kChannelsFirst),
                               or_omitted(node.optional_input(2))};
  append_window(arguments, axes);
  arguments.emplace_back(as_int(exact_quotient(node.dimension(0, 1), node.dimension(1, 1))));
  arguments.push_back(or_omitted(node.optional_input(3)));
  const OperandType sums{
      kI32, ImageShape::of(node.output_shape(), Layout::kChannelsFirst).in(Layout::kChannelsLast)};
  node.set(from_channels_last(emitter, emitter.emit(internal::kIntegerConvolution, arguments, sums),
                              Layout::kChannelsFirst));
}

void PackedMatrixProduct::infer(Inference& node) const {
  // The result is not needed. The call throws if `bits` is not valid.
  numbers_in_a_byte(bits);
  if (block_size <= 0) invalid("its blocks have {} weights", block_size);
  node.set_shape(product_shape(node.shape(0), {to_size(depth), to_size(columns)}));
  node.set_work(WorkClass::kMatrixProduct, static_cast<double>(node.elements(0)) * columns);
}

void PackedMatrixProduct::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const auto by_column = [&](const Value& values) {
    return values.as({to_size(columns), exact_quotient(as_int(values.elements()), columns)});
  };
  const Value scales = by_column(math.real(node.input(2)));
  const std::uint32_t blocks = scales.dimension(1);
  Value zero_points = middle_of_range(bits);
  if (node.has_input(3)) {
    zero_points = by_column(node.input(3));
    if (!is_float(zero_points.code())) zero_points = unpacked(math, zero_points, bits, blocks);
  }
  const Value numbers = unpacked(math, by_column(node.input(1)), bits, to_size(depth));
  const auto dequantized = [&](const Value& integers, const Emitter::Argument& zero_point) {
    return emitter.emit(internal::kDequantize, {integers, scales, zero_point, 1, block_size}, {kF32});
  };
  Value weights;
  // Float zero points are applied after dequantising, by subtracting zero point * scale from each weight.
  if (is_float(zero_points.code())) {
    const Value block_of = math.divide(math.positions({to_size(depth)}), integers_constant({}, {block_size}));
    const Value offsets = math.gather(math.multiply(math.real(zero_points), scales), 1, block_of);
    weights = math.subtract(dequantized(numbers, Omitted{}), offsets);
  } else {
    weights = dequantized(numbers, zero_points);
  }
  const Value rows =
      math.real(node.input(0)).as({extent(node.shape(0), 0, node.rank(0) - 1), to_size(depth)});
  node.set(emitter.emit(internal::kMatMul, {rows, weights, /*transpose_a=*/false, /*transpose_b=*/true,
                                            or_omitted(math.real(node.optional_input(4)))}));
}

void QuantizedGather::infer(Inference& node) const {
  Dimensions table = node.shape(0);
  const std::size_t axis = axis_in(table.size(), gather_axis);
  if (node.type(0) == ElementType::kUint8)
    table.back() = to_size(std::int64_t{table.back()} * numbers_in_a_byte(bits));
  node.set_shape(
      joined(joined(axes_of(table, 0, axis), node.shape(1)), axes_of(table, axis + 1, table.size())));
  node.set_partial_copy_work();
}

void QuantizedGather::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::size_t axis = axis_in(node.rank(0), gather_axis);
  const std::size_t blocked = axis_in(node.rank(0), quantized_axis);
  const Value indices = node.input(1).as({to_size(as_int(node.elements(1)))});
  // Where it can, it looks the rows up first, so that a large table is never dequantised as a whole.
  const bool gathers_first = axis != blocked && axis + 1 != node.rank(0);
  const auto rows_of = [&](std::size_t at) {
    return gathers_first ? math.gather(node.input(at), axis, indices) : node.input(at);
  };
  Value numbers = rows_of(0);
  const Value scales = math.real(rows_of(2));
  std::optional<Value> zero_points = node.has_input(3) ? std::optional(rows_of(3)) : std::nullopt;
  if (node.type(0) == ElementType::kUint8) {
    numbers = unpacked(math, numbers, bits, numbers.shape().back() * numbers_in_a_byte(bits));
    zero_points = zero_points ? unpacked(math, *zero_points, bits, scales.dimension(numbers.rank() - 1))
                              : middle_of_range(bits);
  }
  const Value table = emitter.emit(
      internal::kDequantize, {numbers, scales, or_omitted(zero_points), as_int(blocked), block_size}, {kF32});
  node.set(gathers_first ? table : math.gather(table, axis, indices));
}

}  // namespace nnemu::source::onnx
