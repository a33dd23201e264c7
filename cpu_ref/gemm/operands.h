#pragma once

#include <cstddef>
#include <limits>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/numerics.h"
#include "runtime/operations/activation.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// Clamping to this range changes nothing.
inline constexpr Range<float> kNoLimits = {-std::numeric_limits<float>::infinity(),
                                           std::numeric_limits<float>::infinity()};

// The input and the output are both float32, both int32, or both 8-bit. An 8-bit input may also have an int32
// output, which gets the sums unscaled.
struct GemmOperands {
  const OperandType& input;
  const OperandView& weights;
  const OperandType& output;
  ops::Activation activation = ops::Activation::kNone;
  Precision accumulation = Precision::kFloat32;
  Rounding rounding = Rounding::kDouble;
  // Float results are clamped to this after the activation.
  Range<float> limits = kNoLimits;

  bool is_float32() const {
    return input.code == OperandCode::kTensorFloat32 && accumulation == Precision::kFloat32;
  }

  // Returns the one range that applies both the activation and the limits.
  Range<float> float_range() const {
    const Range<float> activated = activation_range(activation);
    return {limits.clamp(activated.min), limits.clamp(activated.max)};
  }
};

// More work on float results, which a GEMM does while they are still in the cache.
class Epilogue {
 public:
  virtual ~Epilogue() = default;

  // Updates `count` adjacent results in place. `first` is their position in the whole output. It is called
  // once for each result, from any thread.
  virtual void apply(float* results, std::size_t first, std::size_t count) const = 0;
};

// The output must not overlap the other buffers.
struct GemmBuffers {
  const void* input = nullptr;
  const void* weights = nullptr;
  const void* bias = nullptr;  // It may be null.
  void* output = nullptr;
  const Epilogue* epilogue = nullptr;  // It may be null.
};

// A range of lines of one output plane.
struct OutputLines {
  std::size_t first = 0;
  std::size_t end = 0;
  // If this is not 0, the input holds only this many lines, and line y is at y modulo that.
  std::size_t input_ring = 0;
};

}  // namespace nnemu::cpu
