#include "emulator/models/operators/complex.h"

#include <cmath>
#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/movement.h"
#include "runtime/operations/internal/linear_algebra.h"

namespace nnemu::source {

void RealFourierTransform2D::infer(Inference& node) const {
  if (node.rank(0) < 2 || node.elements(1) != 2)
    invalid("it needs two axes to transform and a length for each");
  const Dimensions lengths = to_shape(node.integers(1));
  if (element_count(lengths) == 0) invalid("its lengths are {}", to_string(lengths));
  const Dimensions batches = axes_of(node.shape(0), 0, node.rank(0) - 2);
  node.set_shape(joined(batches, {lengths[0], lengths[1] / 2 + 1}), 0, ElementType::kComplex64);
  // A fast transform of n real numbers takes about n * log2(n) multiply-adds.
  const auto points = static_cast<double>(element_count(lengths));
  node.set_work(WorkClass::kOther, static_cast<double>(element_count(batches)) * points * std::log2(points));
}

void RealFourierTransform2D::lower(const Lowering& node, Emitter& emitter) const {
  const Integers lengths = node.integers(1);
  // The operation takes a last axis of parts, which has the size 1 for real numbers. So the axes to transform
  // are -2 and -3.
  const Value signal = node.input(0).as(joined(node.shape(0), {1}));
  Value spectrum =
      emitter.emit(ops::internal::kFourierTransform,
                   {signal, /*axis=*/-2, lengths[1], /*inverse=*/false, /*one_sided=*/true}, {kF32});
  // Audio models have a single row, which the second transform would only copy.
  if (lengths[0] > 1 || node.dimension(0, -2) > 1)
    spectrum = emitter.emit(ops::internal::kFourierTransform, {spectrum, -3, lengths[0]});
  node.set_copied(from_complex_parts(emitter, spectrum));
}

void ComplexToReal::infer(Inference& node) const {
  node.set_shape(node.shape(0), 0, ElementType::kFloat32);
  node.set_work(function == Function::kMagnitude ? WorkClass::kTranscendental : WorkClass::kCopy);
}

void ComplexToReal::lower(const Lowering& node, Emitter& emitter) const {
  if (node.type(0) != ElementType::kComplex64) unsupported("its input has {} values", name_of(node.type(0)));
  const Value parts = complex_parts(emitter, node.input(0));
  const auto part = [&](std::int64_t at) { return slice_axis(emitter, parts, parts.rank() - 1, {at, 1}); };
  if (function == Function::kMagnitude) {
    node.set(binary(emitter, ops::internal::BinaryFunction::kHypot, part(0), part(1), {kF32}));
  } else {
    node.set(part(function == Function::kRealPart ? 0 : 1));
  }
}

}  // namespace nnemu::source
