#pragma once

#include <memory>
#include <vector>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/kernel.h"
#include "runtime/operations/activation.h"

namespace nnemu::cpu {

// Computes convolutions and matrix multiplications as GEMMs: output = activation(input x weights + bias).
// Constant weights are packed once, and shared by all users that need the same packing. Other weights are
// packed on each run.
//
//   const Gemm gemm({GemmGeometry::of_matrices(rows, depth, units)}, {input_type, weights, output_type});
//   gemm.run({input, weights.data, bias, output}, scratch);
class Gemm {
 public:
  // The input and the output are both float32, both int32, or both 8-bit. An 8-bit input may also have an
  // int32 output, which gets the sums unscaled.
  struct Operands {
    const OperandType& input;
    const OperandView& weights;
    const OperandType& output;
    ops::Activation activation = ops::Activation::kNone;
    Precision accumulation = Precision::kFloat32;
    Rounding rounding = Rounding::kDouble;
  };

  // The output must not overlap the other buffers.
  struct Buffers {
    const void* input = nullptr;
    const void* weights = nullptr;
    const void* bias = nullptr;  // It may be null.
    void* output = nullptr;
  };

  // The geometries are computed in order, on the same buffers. A transposed convolution may need several.
  Gemm(std::vector<GemmGeometry> geometries, const Operands& operands);

  void run(const Buffers& buffers, Scratch& scratch) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

// Returns the kernel of an operation whose first inputs are the data, the weights and, if `has_bias`, the
// bias.
Kernel gemm_kernel(const KernelSpec& spec, std::vector<GemmGeometry> geometries, ops::Activation activation,
                   bool has_bias = true);

}  // namespace nnemu::cpu
