// FULLY_CONNECTED and BATCH_MATMUL.

#include "runtime/operations/convolution/matrix_product.h"

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/product/layer.h"

namespace nnemu::cpu {
namespace {

Result<Kernel> make_fully_connected(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::FullyConnectedParameters::decode(spec));
  const auto [rows, depth, columns] = parameters.sizes;
  return layer_kernel(spec, {Product::of_matrices(rows, depth, columns)}, parameters.activation);
}

// Which of an operand's matrices goes into the output's matrix number `batch`.
std::size_t matrix_for_batch(const OperandView& operand, const Dimensions& batches, std::size_t batch) {
  std::size_t matrix = 0;
  std::size_t step = 1;
  for (std::size_t axis = batches.size(); axis-- > 0; batch /= batches[axis]) {
    matrix += batch % batches[axis] % operand.dimension(axis) * step;
    step *= operand.dimension(axis);
  }
  return matrix;
}

Result<Kernel> make_batch_matmul(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::BatchMatmulParameters::decode(spec));
  const std::size_t rows = parameters.sizes.rows;
  const std::size_t depth = parameters.sizes.depth;
  const std::size_t columns = parameters.sizes.columns;
  Product product = Product::of_matrices(rows, depth, columns);
  if (parameters.transpose_a) {
    product.vertical.input_step = 1;
    product.depth.input_step = parameters.sizes.rows;
  }
  if (!parameters.transpose_b) {
    product.columns.weight_step = 1;
    product.depth.weight_step = parameters.sizes.columns;
  }
  product.matrices = {.count = spec.inputs[1].elements() / (depth * columns), .step = depth * columns};
  product.planes.resize(spec.outputs[0].elements() / (rows * columns));
  for (std::size_t batch = 0; batch < product.planes.size(); ++batch) {
    product.planes[batch] = {
        .input = matrix_for_batch(spec.inputs[0], parameters.batches, batch) * rows * depth,
        .output = batch * rows * columns,
        .matrix = matrix_for_batch(spec.inputs[1], parameters.batches, batch)};
  }
  return layer_kernel(spec, {product}, ops::Activation::kNone, /*has_bias=*/false);
}

}  // namespace

void add_matrix_products(KernelMakers& all) {
  all[OperationCode::kFullyConnected] = via_float32(make_fully_connected);
  all[OperationCode::kBatchMatmul] = via_float32(make_batch_matmul);
}

}  // namespace nnemu::cpu
