#include "runtime/operations/internal/arguments.h"

#include <algorithm>
#include <numeric>

#include "runtime/operations/definition.h"
#include "runtime/operations/input_checks.h"

namespace nnemu::ops::internal {

bool Arguments::has(std::size_t index) const {
  return index < operation_.inputs.size() && !operation_.inputs[index].omitted;
}

std::int32_t Arguments::integer(std::size_t index, std::int32_t otherwise) const {
  return has(index) ? operation_.inputs[index].integer() : otherwise;
}

bool Arguments::flag(std::size_t index) const { return has(index) && operation_.inputs[index].flag(); }

float Arguments::real(std::size_t index, float otherwise) const {
  return has(index) ? operation_.inputs[index].real() : otherwise;
}

IntegerList Arguments::list(std::size_t index) const {
  if (!has(index)) return {};
  const OperandView& input = operation_.inputs[index];
  const bool is_wide = input.code() == OperandCode::kTensorInt64;
  IntegerList values(input.elements());
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = is_wide ? input.at<std::int64_t>(at) : input.at<std::int32_t>(at);
  return values;
}

std::vector<float> Arguments::reals(std::size_t index) const {
  std::vector<float> values(has(index) ? operation_.inputs[index].elements() : 0);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = operation_.inputs[index].at<float>(at);
  return values;
}

Result<IntegerList> Arguments::list_of(std::size_t index, std::size_t count, std::int64_t otherwise) const {
  NNEMU_TRY(require_elements(index, count));
  return has(index) ? list(index) : IntegerList(count, otherwise);
}

Result<std::int64_t> Arguments::single(std::size_t index, std::int64_t otherwise) const {
  NNEMU_TRY_VALUE(values, list_of(index, 1, otherwise));
  return values[0];
}

Result<std::size_t> Arguments::axis(std::size_t index, std::size_t rank) const {
  NNEMU_TRY_VALUE(value, single(index));
  return resolve(index, value, rank);
}

Result<AxisList> Arguments::axes(std::size_t index, std::size_t rank) const {
  AxisList axes(has(index) ? 0 : rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<bool> is_listed(rank);
  for (const std::int64_t value : list(index)) {
    NNEMU_TRY_VALUE(axis, resolve(index, value, rank));
    if (is_listed[axis]) return op_failed("{} lists axis {} twice", input_name(operation_, index), axis);
    is_listed[axis] = true;
    axes.push_back(axis);
  }
  return axes;
}

Result<std::size_t> Arguments::resolve(std::size_t index, std::int64_t axis, std::size_t rank) const {
  const auto limit = static_cast<std::int64_t>(rank);
  NNEMU_TRY(require_within(index, axis, -limit, limit - 1));
  return static_cast<std::size_t>(axis < 0 ? axis + limit : axis);
}

Status Arguments::require_within(std::size_t index, std::int64_t value, std::int64_t lowest,
                                 std::int64_t highest) const {
  if (value >= lowest && value <= highest) return {};
  return op_failed("{} has the value {}; it must be from {} to {}", input_name(operation_, index), value,
                   lowest, highest);
}

Status Arguments::require_elements(std::size_t index, std::size_t count) const {
  if (!has(index) || operation_.inputs[index].elements() == count) return {};
  return op_failed("{} has {} elements; it must have {}", input_name(operation_, index),
                   operation_.inputs[index].elements(), count);
}

Status Arguments::require_shape(std::size_t index, const Dimensions& shape) const {
  return has(index) ? require_input_shape(operation_, index, shape) : Status();
}

Status Arguments::require_rank_at_least(std::size_t index, std::size_t rank) const {
  if (!has(index) || operation_.inputs[index].rank() >= rank) return {};
  return op_failed("{} has shape {}; it must have rank {} or more", input_name(operation_, index),
                   to_string(operation_.inputs[index].dimensions()), rank);
}

std::size_t elements_between(const Dimensions& shape, std::size_t first, std::size_t end) {
  std::size_t count = 1;
  for (std::size_t axis = first; axis < end; ++axis) count *= shape[axis];
  return count;
}

Result<Dimensions> broadcast_shape(const Dimensions& a, const Dimensions& b) {
  Dimensions result = a.size() >= b.size() ? a : b;
  const Dimensions& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::uint32_t& size = result[result.size() - shorter.size() + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != size && shorter[axis] != 1)
      return op_failed("the shapes {} and {} cannot be broadcast together", to_string(a), to_string(b));
  }
  return result;
}

Result<Dimensions> to_dimensions(const IntegerList& sizes) {
  Dimensions dimensions;
  for (const std::int64_t size : sizes) {
    NNEMU_TRY_VALUE(dimension, to_dimension(size));
    dimensions.push_back(dimension);
  }
  return dimensions;
}

}  // namespace nnemu::ops::internal
