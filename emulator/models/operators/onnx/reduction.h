#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "runtime/operations/internal/reduction.h"

// ONNX's reductions and normalisations.
namespace nnemu::source::onnx {

// Arguments: x, optional axes.
struct ReduceAxes {
  ops::internal::Reduction function{};
  bool keep_dimensions = true;
  // Says what an omitted or empty list of axes means. If true, all axes are reduced. If false, none is.
  bool empty_means_all = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the axis.
struct CumulativeProduct {
  // If true, each product leaves out its own element.
  bool exclusive = false;
  // If true, the products accumulate from the end of the axis.
  bool reverse = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Softmax and LogSoftmax before opset 13, which work on `axis` and all later axes together.
struct FlattenedSoftmax {
  std::int32_t axis = 1;
  bool logarithm = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives 1 for the first of the largest elements along the axis, and 0 for the others.
struct Hardmax {
  std::int32_t axis = -1;
  // If true, `axis` and all later axes are searched together, as before opset 13.
  bool includes_later_axes = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x with its channels first, the scale, the bias, the mean, the variance. In training mode it
// normalises with the statistics of x, and also gives the updated mean and variance. PyTorch exports weight
// standardisation in that form.
struct BatchNormalization {
  float epsilon = 0;
  bool is_training = false;
  float momentum = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Normalises over `axis` and all later axes. Arguments: x, the scale, an optional bias. It gives the result,
// then the mean if it subtracts one, and then the inverse of the standard deviation.
struct LayerNormalization {
  std::int32_t axis = -1;
  float epsilon = 0;
  bool subtracts_mean = true;  // If false, this is RMS normalisation.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x with its channels first, the scale, the bias. Those have an entry for each channel or group.
struct GroupNormalization {
  std::int32_t groups = 0;  // 0 makes each channel a group, which is instance normalisation.
  float epsilon = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Divides by the L1 or L2 norm along an axis.
struct LpNormalization {
  std::int32_t axis = -1;
  // True selects the L2 norm, and false the L1 norm.
  bool is_euclidean = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
