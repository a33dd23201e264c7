#include <algorithm>
#include <cmath>

#include "runtime/operations/elementwise/elementwise.h"
#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

// Broadcasts as NumPy does: shapes are aligned at their last dimension, and a 1 matches any size.
Status broadcast_shapes(const OperationView& operation, std::span<OperandType> outputs) {
  const Dimensions& a = operation.inputs[0].dimensions();
  const Dimensions& b = operation.inputs[1].dimensions();
  const Dimensions& shorter = a.size() < b.size() ? a : b;
  Dimensions result = a.size() < b.size() ? b : a;
  auto size = result.end() - static_cast<std::ptrdiff_t>(shorter.size());
  for (const std::uint32_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size)
      return op_failed("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    ++size;
  }
  outputs[0].dimensions = std::move(result);
  return {};
}

Status check_arithmetic(const OperationView& operation) {
  const OperandType& a = *operation.inputs[0].type;
  const OperandType& b = *operation.inputs[1].type;
  // A rank of 0 means that the rank is not known yet.
  if (a.rank() != 0 && b.rank() != 0 && std::max(a.rank(), b.rank()) > 4)
    return bad_data("its inputs have ranks {} and {}; each must be at most 4", a.rank(), b.rank());
  const float scale = operation.outputs[0].scale;
  if (operation.code == OperationCode::kMul && is_quantized(a.code) && !(scale > a.scale * b.scale)) {
    return bad_data("the output's scale is {}; it must exceed the product of the inputs' scales, {}", scale,
                    a.scale * b.scale);
  }
  return {};
}

Status infer_arithmetic(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(Arithmetic::decode(operation));
  if (is_quantized(operation.inputs[0].code()) && operation.code != OperationCode::kMul) {
    if (operation.code == OperationCode::kDiv) return op_failed("quantised tensors cannot be divided");
    if (!(SumScales::of(operation).output < 1))
      return op_failed("the output's scale, {}, is too small compared with those of the inputs",
                       outputs[0].scale);
  }
  return broadcast_shapes(operation, outputs);
}

Status infer_select(const OperationView& operation, std::span<OperandType> outputs) {
  const auto& inputs = operation.inputs;
  if (inputs[0].dimensions() != inputs[1].dimensions() || inputs[0].dimensions() != inputs[2].dimensions()) {
    return op_failed("its inputs have the shapes {}, {} and {}; they must be equal",
                     to_string(inputs[0].dimensions()), to_string(inputs[1].dimensions()),
                     to_string(inputs[2].dimensions()));
  }
  return same_shape(operation, outputs);
}

Definition arithmetic(OperationCode code, std::string_view name, std::vector<MainType> types) {
  return {.code = code,
          .name = name,
          .signatures = {{std::move(types),
                          {tensor("a"), tensor("b"), integer("activation")},
                          {tensor("output")}}},
          .check = check_arithmetic,
          .infer = infer_arithmetic,
          .accepts_empty = true};
}

Definition broadcasting(OperationCode code, std::string_view name, Signature signature,
                        ResultCode unusable_operand = ResultCode::kOpFailed) {
  return {.code = code,
          .name = name,
          .signatures = {std::move(signature)},
          .infer = broadcast_shapes,
          .unusable_operand = unusable_operand};
}

}  // namespace

Result<Arithmetic> Arithmetic::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(activation, decode_activation(operation.inputs[2]));
  if (operation.inputs[0].code() == kI32 && activation != Activation::kNone)
    return op_failed("activation is {}; with int32 tensors it must be 0", operation.inputs[2].integer());
  return Arithmetic{activation};
}

SumScales SumScales::of(const OperationView& operation) {
  const double a = operation.inputs[0].type->scale;
  const double b = operation.inputs[1].type->scale;
  const double common = 2 * std::max(a, b);
  return {a / common, b / common, std::ldexp(common / operation.outputs[0].scale, -kExtraBits)};
}

void add_binary(Definitions& all) {
  using enum OperationCode;
  all.push_back(arithmetic(kAdd, "ADD", {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}, {kI32, 4}}));
  all.push_back(arithmetic(kMul, "MUL", {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}, {kI32, 4}}));
  all.push_back(arithmetic(kSub, "SUB", {{kF32, 2}, {kQU, 3}, {kF16, 3}, {kQS, 4}, {kI32, 4}}));
  // Android accepts a signed quantised DIV in a model, but fails to execute it.
  all.push_back(arithmetic(kDiv, "DIV", {{kF32, 2}, {kF16, 3}, {kQS, 4}, {kI32, 4}}));

  const std::vector<MainType> numbers = {{kF32, 3}, {kF16, 3}, {kI32, 3}, {kQU, 3}, {kQS, 4}};
  const std::vector<Slot> pair = {tensor("a"), tensor("b")};
  const std::vector<Slot> output = {tensor("output")};
  all.push_back(broadcasting(kMaximum, "MAXIMUM", {numbers, pair, output}, ResultCode::kBadData));
  all.push_back(broadcasting(kMinimum, "MINIMUM", {numbers, pair, output}, ResultCode::kBadData));
  all.push_back(broadcasting(kPow, "POW",
                             {{{kF32, 3}, {kF16, 3}}, {tensor("base"), tensor("exponent")}, output},
                             ResultCode::kBadData));
  all.push_back(
      broadcasting(kPrelu, "PRELU",
                   {{{kF32, 3}, {kF16, 3}, {kQU, 3}, {kQS, 4}}, {tensor("input"), tensor("alpha")}, output}));
  all.push_back(broadcasting(kLogicalAnd, "LOGICAL_AND", {{{kB8, 3}}, pair, output}));
  all.push_back(broadcasting(kLogicalOr, "LOGICAL_OR", {{{kB8, 3}}, pair, output}));

  Signature comparison{numbers, pair, {tensor("output", kB8)}};
  comparison.types.push_back({kB8, 3});
  all.push_back(broadcasting(kEqual, "EQUAL", comparison));
  all.push_back(broadcasting(kNotEqual, "NOT_EQUAL", comparison));
  all.push_back(broadcasting(kLess, "LESS", comparison));
  all.push_back(broadcasting(kLessEqual, "LESS_EQUAL", comparison));
  all.push_back(broadcasting(kGreater, "GREATER", comparison));
  all.push_back(broadcasting(kGreaterEqual, "GREATER_EQUAL", comparison));

  all.push_back({.code = kSelect,
                 .name = "SELECT",
                 .signatures = {{numbers, {tensor("condition", kB8), tensor("a"), tensor("b")}, output}},
                 .infer = infer_select});
}

}  // namespace nnemu::ops
