#include "runtime/operations/input_checks.h"

#include <algorithm>

#include "runtime/operations/analysis.h"

namespace nnemu::ops {
namespace {

double scalar_number(const OperandView& input) {
  return input.code() == OperandCode::kInt32 ? input.integer() : double{input.real()};
}

}  // namespace

std::string_view input_name(const OperationView& operation, std::size_t index) {
  const std::vector<const Slot*> slots = input_slots(operation);
  return index < slots.size() ? slots[index]->name : "an input";
}

Status require_input_rank(const OperationView& operation, std::size_t index, std::size_t rank) {
  const OperandView& input = operation.inputs[index];
  if (input.omitted || input.rank() == rank) return {};
  return require_rank(input, rank, input_name(operation, index));
}

Status require_input_shape(const OperationView& operation, std::size_t index, const Dimensions& shape) {
  const OperandView& input = operation.inputs[index];
  if (input.omitted || input.dimensions() == shape) return {};
  return op_failed("{} has shape {}; it must be {}", input_name(operation, index),
                   to_string(input.dimensions()), to_string(shape));
}

Status require_input_quantization(const OperationView& operation, std::size_t index, float scale,
                                  std::int32_t zero_point) {
  const OperandView& input = operation.inputs[index];
  if (input.omitted || (input.type->scale == scale && input.type->zero_point == zero_point)) return {};
  return op_failed("{} has scale {} and zero point {}; they must be {} and {}", input_name(operation, index),
                   input.type->scale, input.type->zero_point, scale, zero_point);
}

Status require_input_above_zero(const OperationView& operation, std::size_t index) {
  const double number = scalar_number(operation.inputs[index]);
  if (number > 0) return {};
  return op_failed("{} is {:.7g}; it must be above 0", input_name(operation, index), number);
}

Status require_input_not_negative(const OperationView& operation, std::size_t index) {
  const double number = scalar_number(operation.inputs[index]);
  if (number >= 0) return {};
  return op_failed("{} is {:.7g}; it must be 0 or more", input_name(operation, index), number);
}

Status require_empty_only(const OperationView& operation, std::initializer_list<std::size_t> indexes) {
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const OperandView& input = operation.inputs[index];
    if (!input.omitted && input.elements() == 0 && std::ranges::find(indexes, index) == indexes.end())
      return op_failed("{} is empty", input_name(operation, index));
  }
  return {};
}

Result<std::uint32_t> multiply_dimensions(std::uint64_t a, std::uint64_t b) {
  std::uint32_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return op_failed("a dimension of {} x {} is too large", a, b);
  return product;
}

}  // namespace nnemu::ops
