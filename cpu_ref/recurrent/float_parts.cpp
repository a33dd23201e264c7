#include "cpu_ref/recurrent/float_parts.h"

#include <algorithm>
#include <cstring>

namespace nnemu::cpu::recurrent {
namespace {

FloatUnaryLoop loop_for(ops::CellActivation activation) {
  switch (activation) {
    case ops::CellActivation::kNone:
      return [](const float* from, float* to, std::size_t count, UnaryParameters) {
        std::memmove(to, from, count * sizeof(float));
      };
    case ops::CellActivation::kSignBit:
      return [](const float* from, float* to, std::size_t count, UnaryParameters) {
        std::transform(from, from + count, to, [](float value) { return value < 0 ? 1.0F : 0.0F; });
      };
    case ops::CellActivation::kTanh:
      return float_unary_loop(OperationCode::kTanh);
    case ops::CellActivation::kLogistic:
      return float_unary_loop(OperationCode::kLogistic);
    default:
      return float_unary_loop(OperationCode::kRelu);
  }
}

Gemm gemm_for(const KernelSpec& spec, const OperandView& weights, std::size_t rows) {
  const OperandType floats;
  return {{GemmGeometry::of_matrices(rows, weights.dimension(1), weights.dimension(0))},
          {.input = floats, .weights = weights, .output = floats, .accumulation = spec.accumulation}};
}

}  // namespace

// The cast is valid because RELU, RELU1 and RELU6 have the same codes in both enums. The loops of the other
// activations ignore the range.
CellFunction::CellFunction(ops::CellActivation activation)
    : loop_(loop_for(activation)),
      parameters_{.range = activation_range(static_cast<ops::Activation>(activation))} {}

void CellFunction::operator()(const float* from, float* to, std::size_t count) const {
  loop_(from, to, count, parameters_);
}

WeightMatrix::WeightMatrix(const KernelSpec& spec, std::size_t position, std::size_t rows)
    : position_(position), gemm_(gemm_for(spec, spec.inputs[position], rows)) {}

void WeightMatrix::multiply(const KernelCall& call, const float* rows, ops::InputPosition bias,
                            float* result) const {
  gemm_.run({rows, call.inputs[position_].data, bias ? call.inputs[*bias].data : nullptr, result},
            call.scratch);
}

}  // namespace nnemu::cpu::recurrent
