#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/operands.h"
#include "cpu_ref/gemm/packing.h"

namespace nnemu::cpu {

// Multiplies one or two float rows by constant weights that are each exactly a signed byte times the scale of
// their column, as the dequantised weights of dynamic-range models are. Reading the weights is what takes the
// time, so they are kept as bytes. Each row is rounded to 24-bit integers with one exponent, and the 8-bit
// instructions sum their products exactly. With dense weights, that is about as accurate as a float sum.
class ScaledByteProduct {
 public:
  // Returns nothing unless the GEMM has that form and large, dense weights.
  static std::optional<ScaledByteProduct> of(const GemmGeometry& geometry, const GemmOperands& operands);

  // It does not apply the epilogue. Returns false if a row is not finite or has an extreme magnitude, and the
  // caller must then compute all the results with floats.
  bool run(const GemmBuffers& buffers, Scratch& scratch) const;

 private:
  struct Weights {
    std::vector<float> scales;  // It is empty if the weights do not have the form.
    Buffer packed;
  };

  ScaledByteProduct(const GemmGeometry& geometry, const GemmOperands& operands);
  Weights convert(const float* weights) const;

  GemmGeometry geometry_;
  Range<float> range_;
  const ByteKernels* kernels_;
  WeightPacker packer_;
  std::shared_ptr<const Weights> weights_;
};

}  // namespace nnemu::cpu
