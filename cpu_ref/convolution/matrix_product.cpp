// The kernels of FULLY_CONNECTED and BATCH_MATMUL.

#include "runtime/operations/convolution/matrix_product.h"

#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/gemm/gemm.h"

namespace nnemu::cpu {
namespace {

Result<Kernel> make_fully_connected(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::FullyConnectedParameters::decode(spec));
  const auto [rows, depth, columns] = parameters.sizes;
  return gemm_kernel(spec, {GemmGeometry::of_matrices(rows, depth, columns)}, parameters.activation);
}

// Returns one series of planes for each batch dimension. An input whose dimension is 1 gets a step of 0.
Planes planes_of_batches(const KernelSpec& spec, const ops::BatchMatmulParameters& parameters) {
  const auto [rows, depth, columns] = parameters.sizes;
  Planes planes;
  Plane step{.input = std::size_t{rows} * depth, .output = std::size_t{rows} * columns, .matrix = 1};
  std::size_t axis = parameters.batches.size();
  for (PlaneSeries* series : {&planes.inner, &planes.outer}) {
    if (axis-- == 0) break;
    const std::size_t a = spec.inputs[0].dimension(axis);
    const std::size_t b = spec.inputs[1].dimension(axis);
    *series = {parameters.batches[axis], {a > 1 ? step.input : 0, step.output, b > 1 ? step.matrix : 0}};
    step = {step.input * a, step.output * series->count, step.matrix * b};
  }
  return planes;
}

Result<Kernel> make_batch_matmul(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::BatchMatmulParameters::decode(spec));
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
  geometry.matrices = {.count = spec.inputs[1].elements() / (depth * columns), .step = depth * columns};
  geometry.planes = planes_of_batches(spec, parameters);
  return gemm_kernel(spec, {geometry}, ops::Activation::kNone, /*has_bias=*/false);
}

}  // namespace

void add_matrix_products(KernelMakers& all) {
  all[OperationCode::kFullyConnected] = via_float32(make_fully_connected);
  all[OperationCode::kBatchMatmul] = via_float32(make_batch_matmul);
}

}  // namespace nnemu::cpu
