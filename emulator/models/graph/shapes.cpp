#include "emulator/models/graph/shapes.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/errors.h"

namespace nnemu::source {

std::uint32_t extent(const Dimensions& shape, std::size_t first, std::size_t last) {
  std::uint32_t product = 1;
  for (std::size_t axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

std::size_t element_count(const Dimensions& shape) {
  // The element type does not affect the count.
  return OperandType{OperandCode::kTensorBool8, shape}.elements();
}

std::size_t axis_in(std::size_t rank, std::int64_t axis) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) invalid("axis {} does not exist in a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

std::uint32_t to_size(std::int64_t size) {
  if (size < 0 || size > std::numeric_limits<std::int32_t>::max()) invalid("a dimension would be {}", size);
  return static_cast<std::uint32_t>(size);
}

Dimensions to_shape(std::span<const std::int32_t> sizes) {
  if (sizes.size() > kMaxRank)
    too_large("a shape has {} dimensions; the limit is {}", sizes.size(), kMaxRank);
  Dimensions shape(sizes.size());
  std::ranges::transform(sizes, shape.begin(), to_size);
  return shape;
}

void check_size(const OperandType& type) {
  if (type.rank() > kMaxRank) too_large("a tensor has rank {}; the limit is {}", type.rank(), kMaxRank);
  // An empty tensor's other dimensions count too, so that no partial product can overflow.
  auto bytes = static_cast<double>(std::max<std::size_t>(type.element_bytes(), 1));
  for (const std::uint32_t size : type.dimensions) bytes *= std::max(size, 1U);
  if (bytes >= kMaxTensorBytes) {
    too_large("a tensor of {} reaches the limit of {} GiB", to_string(type), kMaxTensorBytes >> 30);
  }
}

Dimensions with_rank(const Dimensions& shape, std::size_t rank) {
  return joined(Dimensions(rank - std::min(rank, shape.size()), 1), shape);
}

Dimensions with_size(Dimensions shape, std::size_t axis, std::int64_t size) {
  shape[axis] = to_size(size);
  return shape;
}

Dimensions with_axis(Dimensions shape, std::size_t axis, std::int64_t size) {
  shape.insert(shape.begin() + axis, to_size(size));
  return shape;
}

Dimensions without_axis(Dimensions shape, std::size_t axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

Dimensions axes_of(const Dimensions& shape, std::size_t first, std::size_t last) {
  if (first > last || last > shape.size()) invalid("shape {} has too few dimensions", to_string(shape));
  return {shape.begin() + first, shape.begin() + last};
}

Dimensions joined(Dimensions front, const Dimensions& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Dimensions permuted(const Dimensions& shape, const Integers& permutation) {
  Integers axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(permutation, axes)) {
    invalid("the permutation does not name each axis of {} once", to_string(shape));
  }
  Dimensions result;
  for (const std::int32_t axis : permutation) result.push_back(shape[axis]);
  return result;
}

Dimensions broadcast_shape(const Dimensions& a, const Dimensions& b) {
  Dimensions shape = with_rank(a, std::max(a.size(), b.size()));
  const Dimensions other = with_rank(b, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis]) {
      invalid("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  // The element type is not known here, so the size is checked with one byte for each element.
  check_size({OperandCode::kTensorBool8, shape});
  return shape;
}

}  // namespace nnemu::source
