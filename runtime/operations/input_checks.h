#pragma once

#include <initializer_list>
#include <string_view>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// Run-time checks on the input at `index`. They give OP_FAILED, naming the input by its slot. An omitted
// input passes them all.
namespace nnemu::ops {

std::string_view input_name(const OperationView& operation, std::size_t index);

Status require_input_rank(const OperationView& operation, std::size_t index, std::size_t rank);
Status require_input_shape(const OperationView& operation, std::size_t index, const Dimensions& shape);
Status require_input_quantization(const OperationView& operation, std::size_t index, float scale,
                                  std::int32_t zero_point);

// For an integer or real scalar. NaN passes neither.
Status require_input_above_zero(const OperationView& operation, std::size_t index);
Status require_input_not_negative(const OperationView& operation, std::size_t index);

// For an operation that accepts an empty batch: no inputs but the listed ones may be empty.
Status require_empty_only(const OperationView& operation, std::initializer_list<std::size_t> indexes);

// The product of two sizes as a dimension.
Result<std::uint32_t> multiply_dimensions(std::uint64_t a, std::uint64_t b);

}  // namespace nnemu::ops
