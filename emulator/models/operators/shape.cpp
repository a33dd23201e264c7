#include "emulator/models/operators/shape.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {
namespace {

void set_dimensions(Inference& node, const Dimensions& shape) {
  node.set_integers({static_cast<std::uint32_t>(shape.size())}, to_integers(shape));
  node.set_work(WorkClass::kNone);
}

// TFLite counts and adds in the elements' own precision.
double in_range_precision(const NodeView& node, double x) {
  return node.type(0) == ElementType::kFloat32 ? static_cast<float>(x) : x;
}

}  // namespace

void Shape::infer(Inference& node) const {
  const auto rank = static_cast<std::int64_t>(node.rank(0));
  const auto resolved = [&](std::int64_t at) {
    return static_cast<std::size_t>(std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank));
  };
  set_dimensions(node, axes_of(node.shape(0), resolved(first), std::max(resolved(first), resolved(last))));
}

void Rank::infer(Inference& node) const {
  node.set_integers({}, {static_cast<std::int32_t>(node.rank(0))});
  node.set_work(WorkClass::kNone);
}

void BroadcastShapes::infer(Inference& node) const {
  set_dimensions(node, broadcast_shape(to_shape(node.integers(0)), to_shape(node.integers(1))));
}

void ZerosLike::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kCopy);
}

void ZerosLike::lower(const Lowering& node, Emitter& emitter) const {
  const OperandType type = node.output_type().with_dimensions(node.shape(0));
  node.set(emitter.filled(type, type.zero_point));
}

void Range::infer(Inference& node) const {
  node.set_work(WorkClass::kElementwise);
  // This estimate stays if the next lines throw because an argument is not known until run time.
  node.set_shape({1});
  const double first = node.number(0);
  const double limit = node.number(1);
  const double step = node.number(2);
  const double count = std::ceil(in_range_precision(node, in_range_precision(node, limit - first) / step));
  const bool ends = std::isfinite(count) && count < kMaxTensorBytes;
  if (!ends) invalid("steps of {} do not lead from {} to {}", step, first, limit);
  node.set_shape({static_cast<std::uint32_t>(std::max(count, 0.0))});
}

void Range::lower(const Lowering& node, Emitter& emitter) const {
  const OperandType type = node.output_type().with_dimensions(node.output_shape());
  emitter.budget().allocate(type.elements() * sizeof(double));
  std::vector<double> numbers(type.elements());
  const double step = node.number(2);
  double next = node.number(0);
  for (double& number : numbers) number = std::exchange(next, in_range_precision(node, next + step));
  node.set(constant_of(type, numbers));
}

}  // namespace nnemu::source
