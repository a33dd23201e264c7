#include "runtime/operations/internal/linear_algebra.h"

#include <limits>
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

Status infer_product_shape(const MatMulParameters& product, OperandType& output) {
  output.dimensions = product.batches;
  output.dimensions.insert(output.dimensions.end(), {product.rows, product.columns});
  return {};
}

Status infer_mat_mul(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_kinds(operation, kReals | kIntegers));
  NNEMU_TRY(require_like_first(operation, {1, 4}));
  NNEMU_TRY(require_result_like_first(operation));
  NNEMU_TRY_VALUE(product, MatMulParameters::decode(operation));
  NNEMU_TRY(Arguments(operation).require_elements(4, product.columns));
  return infer_product_shape(product, outputs[0]);
}

Status infer_integer_mat_mul(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY_VALUE(product, MatMulParameters::decode(operation));
  if (arguments.has(2) && operation.inputs[2].elements() != 1)
    NNEMU_TRY(arguments.require_elements(2, product.rows));
  if (arguments.has(3) && operation.inputs[3].elements() != 1)
    NNEMU_TRY(arguments.require_elements(3, product.columns));
  return infer_product_shape(product, outputs[0]);
}

double mat_mul_work(const OperationView& operation) {
  return 2.0 * MatMulParameters::decode(operation)->depth *
         static_cast<double>(operation.outputs[0].elements());
}

Status infer_determinant(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY(Arguments(operation).require_rank_at_least(0, 2));
  const Dimensions& shape = operation.inputs[0].dimensions();
  if (shape.back() != shape[shape.size() - 2])
    return op_failed("the matrices of {} are not square", to_string(shape));
  outputs[0].dimensions.assign(shape.begin(), shape.end() - 2);
  return {};
}

Status infer_fourier_transform(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY_VALUE(transform, FourierParameters::decode(operation));
  Dimensions& shape = outputs[0].dimensions = operation.inputs[0].dimensions();
  shape[transform.axis] =
      transform.one_sided && !transform.inverse ? transform.length / 2 + 1 : transform.length;
  shape.back() = transform.one_sided && transform.inverse ? 1 : 2;
  return {};
}

}  // namespace

Result<MatMulParameters> MatMulParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.require_rank_at_least(0, 2));
  NNEMU_TRY(arguments.require_rank_at_least(1, 2));
  const Dimensions& a = operation.inputs[0].dimensions();
  const Dimensions& b = operation.inputs[1].dimensions();
  const bool transpose_a = operation.code == kMatMul && arguments.flag(2);
  const bool transpose_b = operation.code == kMatMul && arguments.flag(3);
  const auto rows_of = [](const Dimensions& shape, bool transposed) {
    return shape[shape.size() - (transposed ? 1 : 2)];
  };
  // The number of columns of a matrix is the number of rows of its transpose.
  const std::uint32_t depth = rows_of(a, !transpose_a);
  if (depth != rows_of(b, transpose_b))
    return op_failed("matrices of shapes {} and {} cannot be multiplied", to_string(a), to_string(b));
  NNEMU_TRY_VALUE(batches, broadcast_shape({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2}));
  return MatMulParameters{batches,    rows_of(a, transpose_a), depth, rows_of(b, !transpose_b), transpose_a,
                          transpose_b};
}

Result<FourierParameters> FourierParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY_VALUE(axis, arguments.axis(1, shape.size()));
  if (shape.back() != 1 && shape.back() != 2)
    return op_failed("the input has shape {}; its last size must be 1 or 2", to_string(shape));
  if (axis + 1 == shape.size())
    return op_failed("the last axis holds the parts of a number, so it cannot be transformed");
  const bool inverse = arguments.flag(3);
  const bool one_sided = arguments.flag(4);
  const std::int64_t size = shape[axis];
  NNEMU_TRY_VALUE(length, arguments.single(2, inverse && one_sided ? 2 * (size - 1) : size));
  NNEMU_TRY(arguments.require_within(2, length, 1, std::numeric_limits<std::int32_t>::max()));
  return FourierParameters{axis, static_cast<std::uint32_t>(length), inverse, one_sided};
}

void add_linear_algebra(Definitions& all) {
  define(all, kMatMul, "mat_mul",
         {tensor("a"), any_tensor("b"), optional(boolean("transpose_a")), optional(boolean("transpose_b")),
          optional(any_tensor("bias"))},
         {any_tensor("output")}, infer_mat_mul)
      .work = mat_mul_work;
  define(all, kIntegerMatMul, "integer_mat_mul",
         {byte_tensor("a"), byte_tensor("b"), optional(byte_tensor("a_zero_point").parameter()),
          optional(byte_tensor("b_zero_point").parameter())},
         {tensor("output", kI32)}, infer_integer_mat_mul)
      .work = mat_mul_work;
  define(all, kDeterminant, "determinant", {tensor("input")}, {real_tensor("output")}, infer_determinant);
  define(all, kFourierTransform, "fourier_transform",
         {tensor("input"), integer_list("axis"), optional(integer_list("length")),
          optional(boolean("inverse")), optional(boolean("one_sided"))},
         {real_tensor("output")}, infer_fourier_transform);
}

}  // namespace nnemu::ops::internal
