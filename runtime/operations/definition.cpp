#include "runtime/operations/definition.h"

#include <limits>

namespace nnemu::ops {

void quantize_to(ResultRange range, OperandType& result) {
  if (range == ResultRange::kFree || !is_quantized(result.code)) return;
  const bool has_negatives = range == ResultRange::kMinusOneToOne;
  result.scale = has_negatives ? 1.0F / 128 : 1.0F / 256;
  result.zero_point = (result.code == kQS ? -128 : 0) + (has_negatives ? 128 : 0);
}

Status same_shape(const OperationView& operation, std::span<OperandType> outputs) {
  outputs[0].dimensions = operation.inputs[0].dimensions();
  return {};
}

Result<std::size_t> resolve_axis(std::int32_t axis, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank);
  if (axis < -limit || axis >= limit) {
    return op_failed("axis is {}; for rank {} it must be from {} to {}", axis, rank, -limit, limit - 1);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + limit : axis);
}

Status require_rank(const OperandView& input, std::size_t rank, std::string_view name) {
  if (input.rank() == rank) return {};
  return op_failed("{} has shape {}; it must have rank {}", name, to_string(input.dimensions()), rank);
}

Result<std::uint32_t> to_dimension(std::int64_t size) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::uint32_t>::max();
  if (size < 0 || size > kLargest) {
    return op_failed("a dimension of the result would be {}; it must be from 0 to {}", size, kLargest);
  }
  return static_cast<std::uint32_t>(size);
}

void copy_quantization(const OperandType& input, OperandType& output) {
  output.scale = input.scale;
  output.zero_point = input.zero_point;
}

}  // namespace nnemu::ops
