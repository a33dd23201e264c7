#include "emulator/models/operators/conversion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/layout.h"
#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::source {
namespace {

void infer_conversion(Inference& node, ElementType type = ElementType::kUndeclared) {
  node.set_shape(node.shape(0), 0, type);
  node.set_work(WorkClass::kConversion);
}

}  // namespace

void Convert::infer(Inference& node) const { infer_conversion(node); }

void Convert::lower(const Lowering& node, Emitter& emitter) const {
  const OperandType result = node.output_type();
  node.set(in_source_layout(emitter, {node.input(0)}, [&](const Values& in, const Integers& /*axes*/) {
    // These two also apply the scale of an int32 tensor, which other operators take for plain integers.
    const Value x = real(emitter, dequantize_as(emitter, in[0], node.input_tensor(0).quantization));
    return convert(emitter, quantize_as(emitter, x, node.output_tensor().quantization, result), result);
  }));
}

void Cast::infer(Inference& node) const { infer_conversion(node, to); }

void Cast::lower(const Lowering& node, Emitter& emitter) const {
  Value x = node.input(0);
  const bool from_complex = node.type(0) == ElementType::kComplex64;
  const bool to_complex = node.output_tensor().type == ElementType::kComplex64;
  if (from_complex && !to_complex) x = slice_axis(emitter, complex_parts(emitter, x), x.rank(), {0, 1});
  if (to_complex && !from_complex) {
    const Value column = cast(emitter, x, {kF32}).as({to_size(static_cast<std::int64_t>(x.elements())), 1});
    x = from_complex_parts(emitter, pad(emitter, column, {0, 0, 0, 1}));
  }
  node.set_copied(cast(emitter, x, node.output_type()));
}

void Bitcast::infer(Inference& node) const {
  const std::size_t from = bits_of(node.type(0));
  const std::size_t to = bits_of(node.output_tensor().type);
  Dimensions shape = node.shape(0);
  if (from > to) shape.push_back(static_cast<std::uint32_t>(from / to));
  if (from < to) {
    if (node.dimension(0, -1) != to / from)
      invalid("the last dimension of {} must be {}", to_string(shape), to / from);
    shape.pop_back();
  }
  node.set_shape(std::move(shape));
  node.set_work(WorkClass::kNone);
}

void Bitcast::lower(const Lowering& node, Emitter& emitter) const {
  // An int64 that is made from bits rarely fits the int32 that would carry it.
  if (emitter.target() == Target::kNnapi && node.output_tensor().type == ElementType::kInt64)
    throw NeedsInt64();
  // The operation changes the last dimension, which it cannot do to a scalar's.
  const Value flat = node.input(0).as({to_size(static_cast<std::int64_t>(node.elements(0)))});
  const OperandType from = carrier_type(node.type(0), {}, Target::kInternal);
  const OperandType to = carrier_type(node.output_tensor().type, {}, Target::kInternal);
  const Value bits = emitter.emit(ops::internal::kBitcast, {cast(emitter, flat, from)}, to);
  node.set_copied(cast(emitter, bits, node.output_type()));
}

void Densify::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

// A sparse tensor is expanded when it is first read.
void Densify::lower(const Lowering& node, Emitter& /*emitter*/) const { node.set_unconverted(node.input(0)); }

void FakeQuantize::infer(Inference& node) const {
  constexpr std::int32_t kMaxBits = 24;
  const bool has_range = min < max;
  if (bits < 2 || bits > kMaxBits || !has_range)
    invalid("it cannot put {} bits on the range from {} to {}", bits, min, max);
  infer_conversion(node);
}

// The range is moved so that zero is one of the values, as in "Quantization and Training of Neural Networks
// for Efficient Integer-Arithmetic-Only Inference" (Jacob and others, 2018).
void FakeQuantize::lower(const Lowering& node, Emitter& emitter) const {
  using enum ops::internal::UnaryFunction;
  const float lowest = narrow_range ? 1 : 0;
  const auto highest = static_cast<float>((1 << bits) - 1);
  const float step = (max - min) / (highest - lowest);
  const float zero_point = std::round(std::clamp(lowest - min / step, lowest, highest));
  const float first = (lowest - zero_point) * step;
  const OperandType floats{kF32};
  const Value inside = unary(emitter, kClamp, node.input(0), floats, first, (highest - zero_point) * step);
  // kAffine computes alpha * x + beta. Adding 0.5 before the floor below rounds to the nearest step.
  const Value steps =
      unary(emitter, kAffine, unary(emitter, kAffine, inside, floats, 1, -first), floats, 1 / step, 0.5);
  node.set(unary(emitter, kAffine, unary(emitter, kFloor, steps, floats), floats, step, first));
}

}  // namespace nnemu::source
