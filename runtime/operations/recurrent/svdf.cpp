// Defines SVDF, which approximates a convolution by a filter over features followed by a filter over time.

#include "runtime/operations/input_checks.h"
#include "runtime/operations/recurrent/groups.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::ops {

Result<SvdfParameters> SvdfParameters::decode(const OperationView& operation) {
  // The inputs are: 0 input, 1 feature_weights, 2 time_weights, 3 bias, 4 state, 5 rank and 6 activation.
  const auto& inputs = operation.inputs;
  NNEMU_TRY(require_empty_only(operation, {0, 4}));
  NNEMU_TRY(require_input_rank(operation, 0, 2));
  NNEMU_TRY_VALUE(activation, decode_cell_activation(inputs[6]));
  const std::uint32_t batches = inputs[0].dimension(0);
  const std::uint32_t filters = inputs[1].dimension(0);
  const std::uint32_t memory = inputs[2].dimensions().back();
  const std::int32_t rank = inputs[5].integer();
  if (rank < 1 || filters % rank != 0)
    return op_failed("rank is {}; it must be above 0 and divide the {} filters", rank, filters);

  const std::uint32_t units = filters / rank;
  NNEMU_TRY(require_input_shape(operation, 1, {filters, inputs[0].dimension(1)}));
  NNEMU_TRY(require_input_shape(operation, 2, {filters, memory}));
  NNEMU_TRY(require_input_shape(operation, 3, {units}));
  NNEMU_TRY(require_input_shape(operation, 4, {batches, filters * memory}));
  return SvdfParameters{batches, units, static_cast<std::uint32_t>(rank), memory, activation};
}

namespace recurrent {
namespace {

Status infer_svdf(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, SvdfParameters::decode(operation));
  outputs[0].dimensions = operation.inputs[4].dimensions();
  outputs[1].dimensions = {parameters.batches, parameters.units};
  return {};
}

double svdf_work(const OperationView& operation) {
  const auto& inputs = operation.inputs;
  return 2 * static_cast<double>(inputs[1].elements() + inputs[2].elements()) * inputs[0].dimension(0);
}

}  // namespace

void add_svdf(Definitions& all) {
  all.push_back({.code = OperationCode::kSvdf,
                 .name = "SVDF",
                 .signatures = {{.types = {{kF32, 1}, {kF16, 3}},
                                 .inputs = {tensor("input"), tensor("feature_weights"),
                                            tensor("time_weights"), tensor("bias").omissible(),
                                            tensor("state"), integer("rank"), integer("activation")},
                                 .outputs = {tensor("final_state"), tensor("output")}}},
                 .infer = infer_svdf,
                 .work = svdf_work,
                 .accepts_empty = true});
}

}  // namespace recurrent
}  // namespace nnemu::ops
