#include "runtime/operations/convolution/matrix_product.h"

#include <algorithm>

#include "runtime/operations/convolution/weights.h"
#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

Status check_fully_connected(const OperationView& operation) {
  const OperandView& input = operation.inputs[0];
  const OperandView& weights = operation.inputs[1];
  const OperandView& bias = operation.inputs[2];
  // A rank of 0 means that the rank is not known yet.
  if (input.rank() == 0 || weights.rank() == 0 || bias.rank() == 0) return {};
  if (input.rank() < 2 || input.rank() > 4)
    return bad_data("input has rank {}; it must have rank 2, 3 or 4", input.rank());
  if (weights.rank() != 2) return bad_data("weights has rank {}; it must have rank 2", weights.rank());
  if (bias.rank() != 1) return bad_data("bias has rank {}; it must have rank 1", bias.rank());
  if (weights.dimension(1) != 0 && input.elements() % weights.dimension(1) != 0) {
    return bad_data("input has shape {}, which does not divide into rows of {} as the weights need",
                    to_string(input.dimensions()), weights.dimension(1));
  }
  if (!merge_dimensions(bias.dimensions(), {weights.dimension(0)}))
    return bad_data("bias has shape {}; it must be [{}]", to_string(bias.dimensions()), weights.dimension(0));
  return {};
}

// Drivers below feature level 3 need a requantisation multiplier below 1.
FeatureLevel fully_connected_level(const OperationView& operation) {
  const OperandType& input = *operation.inputs[0].type;
  const bool needs_later =
      input.code == kQU && operation.outputs[0].scale <= input.scale * operation.inputs[1].type->scale;
  return needs_later ? FeatureLevel::k3 : FeatureLevel::k1;
}

Status infer_fully_connected(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, FullyConnectedParameters::decode(operation));
  outputs[0].dimensions = {parameters.sizes.rows, parameters.sizes.columns};
  return {};
}

Status infer_batch_matmul(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(parameters, BatchMatmulParameters::decode(operation));
  outputs[0].dimensions = parameters.batches;
  outputs[0].dimensions.push_back(parameters.sizes.rows);
  outputs[0].dimensions.push_back(parameters.sizes.columns);
  return {};
}

template <class Parameters>
double matrix_work(const OperationView& operation) {
  return 2.0 * Parameters::decode(operation)->sizes.depth *
         static_cast<double>(operation.outputs[0].elements());
}

}  // namespace

Result<FullyConnectedParameters> FullyConnectedParameters::decode(const OperationView& operation) {
  const OperandView& weights = operation.inputs[1];
  if (weights.elements() == 0)
    return op_failed("weights has shape {}; it must not be empty", to_string(weights.dimensions()));
  NNEMU_TRY(check_bias(operation, weights.dimension(0)));
  NNEMU_TRY_VALUE(activation, decode_activation(operation.inputs[3]));
  // The weights have the shape [columns, depth], and the input is flattened into rows of that depth.
  const auto rows = static_cast<std::uint32_t>(operation.inputs[0].elements() / weights.dimension(1));
  return FullyConnectedParameters{{rows, weights.dimension(1), weights.dimension(0)}, activation};
}

Result<BatchMatmulParameters> BatchMatmulParameters::decode(const OperationView& operation) {
  const Dimensions& a = operation.inputs[0].dimensions();
  const Dimensions& b = operation.inputs[1].dimensions();
  const auto mismatch = [&](std::string_view rule) {
    return op_failed("a has shape {} and b has shape {}; {}", to_string(a), to_string(b), rule);
  };
  const std::size_t rank = a.size();
  if (b.size() != rank || rank < 2 || rank > 4) return mismatch("they must have one rank, from 2 to 4");

  BatchMatmulParameters product{.transpose_a = operation.inputs[2].flag(),
                                .transpose_b = operation.inputs[3].flag()};
  const auto rows = [&](const Dimensions& shape, bool transpose) {
    return shape[rank - (transpose ? 1 : 2)];
  };
  const auto columns = [&](const Dimensions& shape, bool transpose) { return rows(shape, !transpose); };
  product.sizes = {rows(a, product.transpose_a), columns(a, product.transpose_a),
                   columns(b, product.transpose_b)};
  if (rows(b, product.transpose_b) != product.sizes.depth)
    return mismatch("once transposed as asked, a must have as many columns as b has rows");
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1)
      return mismatch("their leading dimensions must be equal or 1");
    product.batches.push_back(std::max(a[axis], b[axis]));
  }
  return product;
}

void add_matrix_products(Definitions& all) {
  const auto fully_connected = [](std::vector<MainType> types, Slot bias) {
    return Signature{.types = std::move(types),
                     .inputs = {tensor("input"), tensor("weights"), bias, integer("activation")},
                     .outputs = {tensor("output")}};
  };
  all.push_back({.code = OperationCode::kFullyConnected,
                 .name = "FULLY_CONNECTED",
                 .signatures = {fully_connected({{kF32, 1}, {kF16, 3}}, tensor("bias")),
                                fully_connected({{kQU, 1}, {kQS, 4}}, tensor("bias", kI32))},
                 .check = check_fully_connected,
                 .level = fully_connected_level,
                 .infer = infer_fully_connected,
                 .work = matrix_work<FullyConnectedParameters>,
                 .accepts_empty = true});
  all.push_back(
      {.code = OperationCode::kBatchMatmul,
       .name = "BATCH_MATMUL",
       .signatures = {{.types = {{kF32, 6}, {kF16, 6}, {kI32, 6}, {kQS, 6}},
                       .inputs = {tensor("a"), tensor("b"), boolean("transpose_a"), boolean("transpose_b")},
                       .outputs = {tensor("output")}}},
       .infer = infer_batch_matmul,
       .work = matrix_work<BatchMatmulParameters>});
}

}  // namespace nnemu::ops
