#pragma once

#include "runtime/operations/definition.h"

namespace nnemu::ops {

// A tensor viewed as [outer, size, inner], where `size` is the dimension to normalise along.
struct AxisSplit {
  std::size_t outer = 1;
  std::size_t size = 1;
  std::size_t inner = 1;

  // Splits input 0 at the axis in input `index`, or at its last axis if there is no such input.
  static Result<AxisSplit> decode(const OperationView& operation, std::size_t index);
};

// The parameters of SOFTMAX and LOG_SOFTMAX.
struct SoftmaxParameters {
  AxisSplit axis;
  float beta = 1;

  static Result<SoftmaxParameters> decode(const OperationView& operation);

  // Returns the factor that converts a difference of quantised values to an exponent with 26 fractional bits.
  double fixed_point_multiplier(float input_scale) const;
};

struct L2NormalizationParameters {
  AxisSplit axis;

  static Result<L2NormalizationParameters> decode(const OperationView& operation);
};

struct LocalResponseParameters {
  AxisSplit axis;
  std::size_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;

  static Result<LocalResponseParameters> decode(const OperationView& operation);
};

struct InstanceNormalizationParameters {
  AxisSplit axis;  // It treats the height and width as one axis.
  float gamma = 1;
  float beta = 0;
  float epsilon = 0;

  static Result<InstanceNormalizationParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
