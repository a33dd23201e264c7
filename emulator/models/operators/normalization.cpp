#include "emulator/models/operators/normalization.h"

#include <algorithm>
#include <cmath>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/reduction.h"

namespace nnemu::source {
namespace {

// Applies one of NNAPI's operations that work along the last axis.
template <class Function>
Value along_axis(Emitter& emitter, const Value& x, std::size_t axis, const Function& apply) {
  if (axis + 1 >= x.rank()) return apply(x).as(x.shape());
  const Value moved = transpose(emitter, merged_around(x, axis).value, {0, 2, 1});
  return transpose(emitter, apply(moved), {0, 2, 1}).as(x.shape());
}

// NNAPI's 8-bit kernel needs beta * scale * 2^26 to be above 1. The tiny scales of an untrained network can
// fail that test.
bool has_usable_softmax_scale(const Value& x, float beta) {
  return !x.is_quant8() || std::ldexp(beta * x.type.scale, 26) > 1;
}

}  // namespace

void Softmax::infer(Inference& node) const {
  // The result is not needed. The call throws if the axis is out of range.
  axis_in(std::max<std::size_t>(node.rank(0), 1), axis);
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kSoftmax);
}

void Softmax::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0);
  const std::size_t along = axis_in(std::max<std::size_t>(x.rank(), 1), axis);
  const bool is_last = along + 1 >= x.rank();
  const OperandType result = node.output_type();
  const bool has_nnapi_form = beta > 0 && (is_last || emitter.prefers_nnapi()) &&
                              (logarithm || (result.code == x.code() && has_usable_softmax_scale(x, beta)));
  if (!has_nnapi_form || !emitter.suits_nnapi(x)) {
    node.set(emitter.emit(ops::internal::kSoftmax,
                          {x, static_cast<std::int32_t>(along), double{beta}, logarithm}, result));
    return;
  }
  node.set(along_axis(emitter, x, along, [&](const Value& rows) {
    if (logarithm) return emitter.emit(OperationCode::kLogSoftmax, {real(emitter, rows), double{beta}, -1});
    const OperandType fixed =
        x.is_quant8() ? OperandType{x.code(), {}, 1.0F / 256, x.code() == kQU ? 0 : -128} : x.element_type();
    return emitter.emit(OperationCode::kSoftmax, {rows, double{beta}}, fixed);
  }));
}

void L2Normalization::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kNormalization);
}

void L2Normalization::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = node.input(0).code() == kS16 ? real(emitter, node.input(0)) : node.input(0);
  node.set(activate(emitter, unary(emitter, OperationCode::kL2Normalization, x, {x.code()}), activation));
}

void LocalResponseNormalization::infer(Inference& node) const {
  const double window = std::clamp<double>(2.0 * radius + 1, 1, std::max(node.dimension(0, axis), 1U));
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kNormalization, window * static_cast<double>(node.elements(0)));
}

void LocalResponseNormalization::lower(const Lowering& node, Emitter& emitter) const {
  const Value x = real(emitter, node.input(0));
  node.set(along_axis(emitter, x, axis_in(x.rank(), axis), [&](const Value& rows) {
    return emitter.emit(OperationCode::kLocalResponseNormalization, {rows, radius, bias, alpha, beta});
  }));
}

}  // namespace nnemu::source
