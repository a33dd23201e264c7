#pragma once

#include <memory>
#include <vector>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/operands.h"
#include "cpu_ref/kernel.h"
#include "cpu_ref/threads.h"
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
  using Operands = GemmOperands;
  using Buffers = GemmBuffers;

  // The geometries are computed in order, on the same buffers. A transposed convolution may need several.
  Gemm(std::vector<GemmGeometry> geometries, const Operands& operands);

  void run(const Buffers& buffers, Scratch& scratch) const;

  // The rest is for computing part of a float convolution of one image, with constant weights and one
  // geometry. Its filter must not suit WinogradConvolution.
  using Lines = OutputLines;
  // Computes some output lines on this thread. `scratch` must have line_scratch_bytes().
  void run_lines(const Buffers& buffers, const Lines& lines, std::byte* scratch) const;
  std::size_t line_scratch_bytes() const;
  // Returns true if OutputLines::input_ring may be shorter than the input.
  bool can_read_ring() const;
  Cycles work() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

// An operation as GEMMs. Its first inputs are the data, the weights and, if `has_bias`, the bias.
struct GemmDescription {
  std::vector<GemmGeometry> geometries;
  ops::Activation activation = ops::Activation::kNone;
  bool has_bias = true;
};

Kernel gemm_kernel(const KernelSpec& spec, GemmDescription description);

}  // namespace nnemu::cpu
