#include "runtime/operations/sampling/sampling.h"

#include "runtime/operations/families.h"
#include "runtime/operations/input_checks.h"

namespace nnemu::ops {

// The inputs are: 0 salts, of shape [functions, bits], 1 the data to hash, 2 weights and 3 kind.
Result<LshParameters> LshParameters::decode(const OperationView& operation) {
  NNEMU_TRY(require_input_rank(operation, 0, 2));
  const Dimensions& salts = operation.inputs[0].dimensions();
  if (salts[1] > 32)
    return op_failed("salts has {} bits for each function; the most allowed is 32", salts[1]);
  const std::int32_t kind = operation.inputs[3].integer();
  if (kind < 1 || kind > 3) return op_failed("kind is {}; it must be 1, 2 or 3", kind);
  return LshParameters{static_cast<Kind>(kind), salts[0], salts[1]};
}

namespace {

Status infer_lsh_projection(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, LshParameters::decode(operation));
  const bool dense = parameters.kind == LshParameters::Kind::kDense;
  if (dense == operation.inputs[2].omitted)
    return op_failed("weights must be given for kind 2 (dense), and omitted for the other kinds");
  NNEMU_TRY(require_input_shape(operation, 2, {operation.inputs[1].dimension(0)}));
  outputs[0].dimensions = {parameters.functions * (dense ? parameters.bits : 1)};
  return {};
}

// Every salt is hashed with every byte of the input.
double lsh_projection_work(const OperationView& operation) {
  return static_cast<double>(operation.inputs[0].elements()) *
         static_cast<double>(operation.inputs[1].type->bytes());
}

Status infer_multinomial(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_input_rank(operation, 0, 2));
  NNEMU_TRY(require_input_not_negative(operation, 1));
  NNEMU_TRY(require_input_shape(operation, 2, {2}));
  outputs[0].dimensions = {operation.inputs[0].dimension(0), operation.inputs[1].at<std::uint32_t>(0)};
  return {};
}

double multinomial_work(const OperationView& operation) {
  constexpr double kWorkForLogit = 10;
  constexpr double kWorkForDraw = 50;
  return kWorkForLogit * static_cast<double>(operation.inputs[0].elements()) +
         kWorkForDraw * static_cast<double>(operation.outputs[0].elements());
}

}  // namespace

void add_sampling(Definitions& all) {
  all.push_back({.code = OperationCode::kLshProjection,
                 .name = "LSH_PROJECTION",
                 .signatures = {{.types = {{kF32, 1}, {kF16, 3}},
                                 .inputs = {tensor("salts"), one_of("input", {kF32, kF16, kI32, kQU}),
                                            tensor("weights").omissible(), integer("kind")},
                                 .outputs = {tensor("output", kI32)}}},
                 .infer = infer_lsh_projection,
                 .work = lsh_projection_work});
  all.push_back({.code = OperationCode::kRandomMultinomial,
                 .name = "RANDOM_MULTINOMIAL",
                 .signatures = {{.types = {{kF32, 3}, {kF16, 3}},
                                 .inputs = {tensor("logits"), integer("samples"), tensor("key", kI32)},
                                 .outputs = {tensor("output", kI32)}}},
                 .infer = infer_multinomial,
                 .work = multinomial_work,
                 .unusable_operand = ResultCode::kBadData});
}

}  // namespace nnemu::ops
