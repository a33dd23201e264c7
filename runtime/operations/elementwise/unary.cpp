#include <cmath>

#include "runtime/operations/elementwise/elementwise.h"
#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

Status infer_clamp(const OperationView& operation, std::span<OperandType> outputs) {
  if (is_quantized(outputs[0].code)) copy_quantization(*operation.inputs[0].type, outputs[0]);
  return same_shape(operation, outputs);
}

Status infer_sigmoid(const OperationView& operation, std::span<OperandType> outputs) {
  const OperandType& input = *operation.inputs[0].type;
  if (is_quantized(input.code) && !(sigmoid_input_multiplier(input) > 1)) {
    return op_failed("the input's scale is {}; it must exceed 2^-27", input.scale);
  }
  return same_shape(operation, outputs);
}

Status infer_hard_swish(const OperationView& operation, std::span<OperandType> outputs) {
  if (is_quantized(outputs[0].code) && !(hard_swish_output_multiplier(operation) < 1)) {
    return op_failed("the input's scale is {}; it must be below 128 times the output's, {}",
                     operation.inputs[0].type->scale, outputs[0].scale);
  }
  return same_shape(operation, outputs);
}

Status check_cast(const OperationView& operation) {
  const Dimensions& input = operation.inputs[0].dimensions();
  const OperandType& output = operation.outputs[0];
  if (input.empty() || !output.has_known_size() || input == output.dimensions) return {};
  return bad_data("the input has shape {} and the output {}; they must be identical", to_string(input),
                  to_string(output.dimensions));
}

Definition unary(OperationCode code, std::string_view name, std::vector<MainType> types,
                 Slot input = tensor("input"), Slot output = tensor("output")) {
  return {
      .code = code, .name = name, .signatures = {{std::move(types), {input}, {output}}}, .infer = same_shape};
}

Definition accepting_empty(Definition definition, decltype(Definition::infer) infer = same_shape) {
  definition.infer = infer;
  definition.accepts_empty = true;
  return definition;
}

Definition sigmoid(Definition definition, ResultRange range) {
  definition.result_range = range;
  return accepting_empty(std::move(definition), infer_sigmoid);
}

void add_activations(Definitions& all) {
  using enum OperationCode;
  const Slot input = tensor("input").max_rank(4);
  const std::vector<MainType> types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}};
  all.push_back(accepting_empty(unary(kRelu, "RELU", types, input), infer_clamp));
  all.push_back(accepting_empty(unary(kRelu1, "RELU1", types, input), infer_clamp));
  all.push_back(accepting_empty(unary(kRelu6, "RELU6", types, input), infer_clamp));
  all.push_back(sigmoid(unary(kLogistic, "LOGISTIC", types, input), ResultRange::kZeroToOne));
  all.push_back(sigmoid(unary(kTanh, "TANH", {{kF32, 1}, {kF16, 3}, {kQU, 3}, {kQS, 4}}, input),
                        ResultRange::kMinusOneToOne));
  all.push_back(accepting_empty(unary(kHardSwish, "HARD_SWISH", {{kF32, 4}, {kF16, 4}, {kQU, 4}, {kQS, 4}}),
                                infer_hard_swish));
  all.push_back(
      {.code = kElu,
       .name = "ELU",
       .signatures = {{{{kF32, 4}, {kF16, 4}}, {tensor("input"), real("alpha")}, {tensor("output")}}},
       .infer = same_shape});
}

void add_functions(Definitions& all) {
  using enum OperationCode;
  const std::vector<MainType> floats = {{kF32, 3}, {kF16, 3}};
  all.push_back(unary(kFloor, "FLOOR", {{kF32, 1}, {kF16, 3}}, tensor("input").max_rank(4)));
  all.push_back(unary(kAbs, "ABS", {{kF32, 3}, {kF16, 3}, {kI32, 4}}));
  all.push_back(unary(kNeg, "NEG", {{kF32, 3}, {kF16, 3}, {kI32, 3}}));
  all.push_back(unary(kExp, "EXP", floats));
  all.push_back(unary(kLog, "LOG", floats));
  all.push_back(unary(kSin, "SIN", floats));
  all.push_back(unary(kSqrt, "SQRT", floats));
  all.push_back(unary(kRsqrt, "RSQRT", {{kF32, 3}, {kF16, 3}, {kQU, 7}, {kQS, 7}}));
  all.push_back(unary(kLogicalNot, "LOGICAL_NOT", {{kB8, 3}}));
}

void add_conversions(Definitions& all) {
  using enum OperationCode;
  const Slot input = tensor("input");
  all.push_back(accepting_empty(
      unary(kQuantize, "QUANTIZE", {{kF32, 3}, {kF16, 3}}, input, one_of("output", {kQU, kQS}))));
  all.push_back(
      accepting_empty(unary(kDequantize, "DEQUANTIZE", {{kQU, 1}, {kS8, 3}, {kPerChannel, 3}, {kQS, 4}},
                            input.max_rank(4), one_of("output", {kF32, kF16}))));
  all.push_back(
      {.code = kCast,
       .name = "CAST",
       .signatures = {{{{kF32, 3}, {kF16, 3}, {kI32, 3}, {kQU, 3}},
                       {input},
                       {one_of("output", {kF32, kF16, kI32, kQU})}},
                      {{{kB8, 4}, {kQS, 4}, {kS8, 4}, {kS16, 4}, {kU16, 4}}, {input}, {tensor("output")}}},
       .check = check_cast,
       .infer = same_shape,
       .unusable_operand = ResultCode::kBadData});
}

}  // namespace

double sigmoid_input_multiplier(const OperandType& input) {
  return std::ldexp(double{input.scale}, 31 - kSigmoidIntegerBits);
}

double hard_swish_output_multiplier(const OperationView& operation) {
  return std::ldexp(operation.inputs[0].type->scale, -kHardSwishExtraBits) / operation.outputs[0].scale;
}

void add_unary(Definitions& all) {
  add_activations(all);
  add_functions(all);
  add_conversions(all);
}

}  // namespace nnemu::ops
