#include "emulator/models/operators/onnx/elementwise.h"

#include <limits>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/operators/activation.h"
#include "emulator/models/operators/onnx/math.h"

namespace nnemu::source::onnx {
namespace {

WorkClass work_class_of(UnaryFunction function) {
  switch (function) {
    case UnaryFunction::kNot:
    case UnaryFunction::kAffine:
    case UnaryFunction::kClamp:
    case UnaryFunction::kHardSigmoid:
    case UnaryFunction::kThresholdedRelu:
    case UnaryFunction::kShrink:
      return WorkClass::kElementwise;
    case UnaryFunction::kReciprocal:
    case UnaryFunction::kSoftsign:
      return WorkClass::kDivision;
    default:
      return WorkClass::kTranscendental;
  }
}

}  // namespace

void UnaryMath::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(work_class_of(function));
}

void UnaryMath::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = numeric_input(node, emitter, 0);
  if (is_quantized(x.code())) {
    node.set(in_source_layout(emitter, {x}, [&](const Values& in, const Integers& /*axes*/) {
      return unary(emitter, function, in[0], node.output_type(), alpha, beta);
    }));
  } else if (function == UnaryFunction::kNot || !is_plain_integer(x.code())) {
    node.set(math.unary(function, x, alpha, beta));
  } else {  // Erf and Shrink also take integers.
    node.set(
        math.cast(math.unary(function, math.cast(x, {OperandCode::kTensorFloat64}), alpha, beta), x.type));
  }
}

void Combine::infer(Inference& node) const {
  Dimensions shape = node.shape(0);
  for (std::size_t at = 1; at < node.input_count(); ++at) shape = broadcast_shape(shape, node.shape(at));
  const auto elements = static_cast<double>(element_count(shape) * (node.input_count() - 1));
  node.set_shape(shape);
  WorkClass kind = WorkClass::kElementwise;
  if (function == BinaryFunction::kRemainder) kind = WorkClass::kDivision;
  if (function == BinaryFunction::kPower) kind = WorkClass::kTranscendental;
  node.set_work(kind, 0, elements);
}

void Combine::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  Value result = math.real(numeric_input(node, emitter, 0));
  for (std::size_t at = 1; at < node.input_count(); ++at) {
    const Value next = math.real(numeric_input(node, emitter, at));
    // Only Pow may mix types. An integer raised to a fraction is computed on real numbers.
    if (is_float(next.code()) && !is_float(result.code())) {
      result = math.cast(result, {OperandCode::kTensorFloat64});
    }
    result = math.binary(function, result, math.cast(next, result.type));
  }
  if (averages) result = math.divide(result, scalar_like(result, static_cast<double>(node.input_count())));
  node.set(result);
}

void Clip::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kElementwise);
}

void Clip::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  Value x = numeric_input(node, emitter, 0);
  const auto is_fixed = [&](std::size_t at) { return !node.has_input(at) || node.is_known(at); };
  if ((x.code() == kF32 || is_quantized(x.code())) && is_fixed(1) && is_fixed(2)) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double low = node.has_input(1) ? node.number(1) : -kInfinity;
    const double high = node.has_input(2) ? node.number(2) : kInfinity;
    node.set(in_source_layout(emitter, {x}, [&](const Values& in, const Integers& /*axes*/) {
      if (low == 0 && high == 6 && x.code() == kF32) return activate(emitter, in[0], Activation::kRelu6);
      return unary(emitter, UnaryFunction::kClamp, in[0], node.output_type(), low, high);
    }));
    return;
  }
  x = math.real(x);
  const auto bound = [&](std::size_t at) { return math.cast(node.input(at), x.type).as({}); };
  if (node.has_input(1)) x = math.binary(BinaryFunction::kMaximum, x, bound(1));
  if (node.has_input(2)) x = math.binary(BinaryFunction::kMinimum, x, bound(2));
  node.set(x);
}

void IsSpecial::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kElementwise);
}

void IsSpecial::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value x = math.real(node.input(0));
  // x != x is true only for NaN. x < x is never true, so it gives an all-false start when NaN is not wanted.
  Value found = math.compare(nan ? Comparison::kNotEqual : Comparison::kLess, x, x);
  const auto also_find = [&](double number) {
    found =
        math.binary(BinaryFunction::kOr, found, math.compare(Comparison::kEqual, x, scalar_like(x, number)));
  };
  if (positive_infinity) also_find(std::numeric_limits<double>::infinity());
  if (negative_infinity) also_find(-std::numeric_limits<double>::infinity());
  node.set(found);
}

void Dropout::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_shape(node.shape(0), 1);
  node.set_work(WorkClass::kNone);
}

void Dropout::lower(const Lowering& node, Emitter& emitter) const {
  const bool is_training = node.has_input(2) && node.number(2) != 0;
  if (is_training && (!node.has_input(1) || node.number(1) != 0)) {
    unsupported("in training mode its results are random");
  }
  node.set_copied(node.input(0));
  if (node.has_output(1)) node.set(emitter.filled(node.output_type(1).with_dimensions(node.shape(0)), 1), 1);
}

void TimingOnly::infer(Inference& node) const {
  if (!rule.is_known()) unsupported("{}", reason);
  rule.infer(node);
}

void TimingOnly::lower(const Lowering& /*node*/, Emitter& /*emitter*/) const { unsupported("{}", reason); }

}  // namespace nnemu::source::onnx
