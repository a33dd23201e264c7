// The kernels of FULLY_CONNECTED and BATCH_MATMUL.

#include "runtime/operations/convolution/matrix_product.h"

#include <utility>

#include "cpu_ref/adapters.h"
#include "cpu_ref/convolution/products.h"
#include "cpu_ref/families.h"
#include "cpu_ref/gemm/gemm.h"

namespace nnemu::cpu {
namespace {

Result<GemmDescription> describe_fully_connected(const OperationView& operation) {
  NNEMU_TRY_VALUE(parameters, ops::FullyConnectedParameters::decode(operation));
  const auto [rows, depth, columns] = parameters.sizes;
  return GemmDescription{{GemmGeometry::of_matrices(rows, depth, columns)}, parameters.activation};
}

// Returns one series of planes for each batch dimension. An input whose dimension is 1 gets a step of 0.
Planes planes_of_batches(const OperationView& operation, const ops::BatchMatmulParameters& parameters) {
  const auto [rows, depth, columns] = parameters.sizes;
  Planes planes;
  Plane step{.input = std::size_t{rows} * depth, .output = std::size_t{rows} * columns, .matrix = 1};
  std::size_t axis = parameters.batches.size();
  for (PlaneSeries* series : {&planes.inner, &planes.outer}) {
    if (axis-- == 0) break;
    const std::size_t a = operation.inputs[0].dimension(axis);
    const std::size_t b = operation.inputs[1].dimension(axis);
    *series = {parameters.batches[axis], {a > 1 ? step.input : 0, step.output, b > 1 ? step.matrix : 0}};
    step = {step.input * a, step.output * series->count, step.matrix * b};
  }
  return planes;
}

Result<GemmDescription> describe_batch_matmul(const OperationView& operation) {
  NNEMU_TRY_VALUE(parameters, ops::BatchMatmulParameters::decode(operation));
  const std::size_t rows = parameters.sizes.rows;
  const std::size_t depth = parameters.sizes.depth;
  const std::size_t columns = parameters.sizes.columns;
  GemmGeometry geometry = GemmGeometry::of_matrices(rows, depth, columns);
  if (parameters.transpose_a) {
    geometry.vertical.input_step = 1;
    geometry.depth.input_step = parameters.sizes.rows;
  }
  if (!parameters.transpose_b) {
    geometry.columns.weight_step = 1;
    geometry.depth.weight_step = parameters.sizes.columns;
  }
  geometry.matrices = {.count = operation.inputs[1].elements() / (depth * columns), .step = depth * columns};
  geometry.planes = planes_of_batches(operation, parameters);
  return GemmDescription{.geometries = {geometry}, .has_bias = false};
}

Result<Kernel> make_matrix_product(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(description, describe_matrix_product(spec));
  return gemm_kernel(spec, std::move(description));
}

}  // namespace

Result<GemmDescription> describe_matrix_product(const OperationView& operation) {
  return operation.code == OperationCode::kFullyConnected ? describe_fully_connected(operation)
                                                          : describe_batch_matmul(operation);
}

void add_matrix_products(KernelMakers& all) {
  all[OperationCode::kFullyConnected] = all[OperationCode::kBatchMatmul] = via_float32(make_matrix_product);
}

}  // namespace nnemu::cpu
