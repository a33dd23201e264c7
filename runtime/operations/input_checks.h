#pragma once

#include <initializer_list>
#include <string_view>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// Run-time checks of the input at `index`. They return OP_FAILED with a message that gives the input's slot
// name. An omitted input passes the rank, shape and quantisation checks.
namespace nnemu::ops {

std::string_view input_name(const OperationView& operation, std::size_t index);

Status require_input_rank(const OperationView& operation, std::size_t index, std::size_t rank);
Status require_input_shape(const OperationView& operation, std::size_t index, const Dimensions& shape);
Status require_input_quantization(const OperationView& operation, std::size_t index, float scale,
                                  std::int32_t zero_point);

// These two check an integer or floating-point scalar. NaN fails both.
Status require_input_above_zero(const OperationView& operation, std::size_t index);
Status require_input_not_negative(const OperationView& operation, std::size_t index);

// Checks that only the listed inputs are empty. It is for operations that accept an empty batch.
Status require_empty_only(const OperationView& operation, std::initializer_list<std::size_t> indexes);

// Multiplies two sizes. Returns OP_FAILED if the product is too large for a dimension.
Result<std::uint32_t> multiply_dimensions(std::uint64_t a, std::uint64_t b);

}  // namespace nnemu::ops
