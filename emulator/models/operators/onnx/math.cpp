#include "emulator/models/operators/onnx/math.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "emulator/models/lowering/layout.h"
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/indexing.h"
#include "runtime/operations/internal/linear_algebra.h"

namespace nnemu::source::onnx {
namespace {

using internal::parameter;

double result_for_no_elements(Reduction reduction) {
  switch (reduction) {
    case Reduction::kProduct:
      return 1;
    case Reduction::kMinimum:
      return std::numeric_limits<double>::infinity();
    case Reduction::kMaximum:
    case Reduction::kLogSum:
    case Reduction::kLogSumExp:
      return -std::numeric_limits<double>::infinity();
    default:
      return 0;
  }
}

}  // namespace

Value Math::cast(const Value& x, const OperandType& type) const {
  if (x.type.same_elements(type)) return x;
  if (x.elements() == 0) return emitter_.filled(type.with_dimensions(x.shape()), 0);
  return in_source_layout(emitter_, {x}, [&](const Values& in, const Integers& /*axes*/) {
    return emitter_.emit(internal::kCast, {in[0]}, type.with_dimensions({})).as(in[0].shape());
  });
}

Value Math::real(const Value& x) const {
  return x.code() == kF16 || is_quantized(x.code()) ? cast(x, {kF32}) : x;
}

std::optional<Value> Math::real(const std::optional<Value>& x) const {
  return x ? std::optional(real(*x)) : std::nullopt;
}

Value Math::unary(UnaryFunction function, const Value& x, double alpha, double beta) const {
  return in_source_layout(emitter_, {x}, [&](const Values& in, const Integers& /*axes*/) {
    return source::unary(emitter_, function, in[0], x.element_type(), alpha, beta);
  });
}

Value Math::scaled(const Value& x, double factor, double offset) const {
  return factor == 1 && offset == 0 ? x : unary(UnaryFunction::kAffine, x, factor, offset);
}

Value Math::binary(BinaryFunction function, const Value& a, const Value& b) const {
  return in_source_layout(emitter_, {a, b}, [&](const Values& in, const Integers& /*axes*/) {
    return source::binary(emitter_, function, in[0], in[1], a.element_type());
  });
}

Value Math::compare(Comparison comparison, const Value& a, const Value& b) const {
  const Dimensions shape = broadcast_shape(a.shape(), b.shape());
  return emitter_.emit(internal::kCompare, {a, b, parameter(comparison)}, {kB8}).as(shape);
}

Value Math::select(const Value& condition, const Value& a, const Value& b) const {
  const Dimensions shape = broadcast_shape(condition.shape(), broadcast_shape(a.shape(), b.shape()));
  return emitter_.emit(internal::kSelect, {condition, a, b}, a.element_type()).as(shape);
}

Value Math::reduce(Reduction reduction, const Value& x, const Integers& axes, bool keep_axes) const {
  // A reduction over no axes must still square or take logarithms, so it reduces a new axis of size 1.
  if (axes.empty()) return reduce(reduction, x.as(with_axis(x.shape(), 0, 1)), {0}, /*keep_axes=*/false);
  Dimensions shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const bool is_reduced = std::ranges::count(axes, as_int(axis)) > 0;
    if (!is_reduced || keep_axes) shape.push_back(is_reduced ? 1 : x.shape()[axis]);
  }
  if (x.elements() == 0)
    return emitter_.filled(x.type.with_dimensions(shape), result_for_no_elements(reduction));
  return emitter_.emit(internal::kReduce, {x, parameter(reduction), axes, true}).as(shape);
}

Value Math::softmax(const Value& x, std::size_t axis, bool logarithm) const {
  return emitter_.emit(internal::kSoftmax, {x, as_int(axis), 1.0, logarithm});
}

Value Math::matmul(const Value& a, const Value& b, bool transpose_a, bool transpose_b) const {
  return emitter_.emit(internal::kMatMul, {a, b, transpose_a, transpose_b});
}

Value Math::gather(const Value& x, std::size_t axis, const Value& indices) const {
  if (indices.elements() == 0 || !emitter_.prefers_nnapi()) return source::gather(emitter_, x, axis, indices);
  // NNAPI's own operation takes no negative indices.
  const Dimensions shape =
      joined(joined(axes_of(x.shape(), 0, axis), indices.shape()), axes_of(x.shape(), axis + 1, x.rank()));
  return emitter_.emit(internal::kGather, {x, indices, as_int(axis)}).as(shape);
}

Value Math::slice(const Value& x, std::size_t axis, const AxisRange& range) const {
  return slice_axis(emitter_, x, axis, range);
}

Value Math::concatenate(const Values& parts, std::size_t axis) const {
  return source::concatenate(emitter_, parts, axis, parts.front().element_type());
}

Value Math::transpose(const Value& x, const Integers& order) const {
  return source::transpose(emitter_, x, order);
}

Value Math::broadcast(const Value& x, const Dimensions& shape) const {
  return broadcast_to(emitter_, x, shape);
}

Value Math::extend(const Value& x, std::size_t axis, std::uint32_t count, double value) const {
  if (count == 0) return x;
  return concatenate({x, emitter_.filled(x.type.with_dimensions(with_size(x.shape(), axis, count)), value)},
                     axis);
}

Value Math::positions(const Dimensions& shape) const { return positions_in(emitter_, shape); }

Value Math::write_rows(const Value& cache, std::size_t axis, const Value& rows, const Value& update) const {
  const Dimensions spread =
      with_size(along(axis, update.rank(), update.dimension(axis)), 0, rows.dimension(0));
  const Value indices = broadcast(rows.as(spread), update.shape());
  return emitter_.emit(internal::kScatterElements, {cache, indices, update, as_int(axis)});
}

Value numeric_input(const Lowering& node, Emitter& emitter, std::size_t at) {
  const Value x = node.input(at);
  return node.input_tensor(at).quantization.scales.empty() ? as_plain(emitter, x) : x;
}

Emitter::Argument or_omitted(const std::optional<Value>& value) {
  if (value) return *value;
  return Omitted{};
}

Emitter::Argument or_omitted(const Integers& list) {
  if (!list.empty()) return list;
  return Omitted{};
}

Integers axes_from(std::size_t first, std::size_t last) {
  Integers axes(last - std::min(first, last));
  std::iota(axes.begin(), axes.end(), as_int(first));
  return axes;
}

Dimensions along(std::size_t axis, std::size_t rank, std::uint32_t size) {
  Dimensions shape(rank, 1);
  shape[axis_in(rank, as_int(axis))] = size;
  return shape;
}

Dimensions product_shape(const Dimensions& a, const Dimensions& b) {
  if (a.empty() || b.empty() || a.back() != b[b.size() - std::min<std::size_t>(b.size(), 2)]) {
    invalid("matrices of shapes {} and {} cannot be multiplied", to_string(a), to_string(b));
  }
  const auto batch = [](const Dimensions& shape) {
    return axes_of(shape, 0, shape.size() - std::min<std::size_t>(shape.size(), 2));
  };
  Dimensions shape = broadcast_shape(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

std::uint32_t exact_quotient(std::uint32_t size, std::int64_t parts) {
  if (parts <= 0 || size % parts != 0) invalid("a size of {} cannot be cut into {} equal parts", size, parts);
  return static_cast<std::uint32_t>(size / parts);
}

std::vector<std::size_t> listed_axes(const NodeView& node, std::size_t at, std::size_t rank,
                                     std::size_t count) {
  std::vector<std::size_t> axes;
  for (const std::int32_t listed : node.has_input(at) ? node.integers(at) : axes_from(0, count)) {
    const std::size_t axis = axis_in(rank, listed);
    if (std::ranges::count(axes, axis) > 0) invalid("axis {} is listed twice", axis);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace nnemu::source::onnx
