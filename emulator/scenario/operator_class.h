#pragma once

#include <cstdint>
#include <optional>

#include "runtime/core/names.h"

namespace nnemu {

// Groups the operators that hardware runs at about the same speed. docs/timing.md lists the members of each.
enum class OperatorClass : std::uint8_t {
  // The work of these classes is multiply-adds.
  kConvolution,
  kConvolution3x3,    // It has stride 1 and at least 16 input channels, so Winograd's algorithm applies.
  kFirstConvolution,  // It has at most 4 input channels, which are too few to fill a vector.
  kPointwiseConvolution,
  kDepthwiseConvolution,
  kLargeDepthwiseConvolution,  // Its window is larger than 5 by 5, for which few libraries have a fast
                               // kernel.
  kMatrixProduct,
  kActivationProduct,  // Neither matrix is a constant, so neither can be packed in advance.
  kRecurrent,
  // The work of the remaining classes is elements.
  kElementwise,
  kDivision,
  kTranscendental,
  kConversion,
  kSoftmax,
  kNormalization,
  kReduction,
  kPooling,
  kResize,
  kTranspose,
  kCopy,
  kOther,
};
inline constexpr std::size_t kOperatorClassCount = static_cast<std::size_t>(OperatorClass::kOther) + 1;

inline Names<OperatorClass> names_of(OperatorClass) {
  using enum OperatorClass;
  static constexpr Named<OperatorClass> kNames[] = {
      {kConvolution, "convolution"},
      {kConvolution3x3, "convolution_3x3"},
      {kFirstConvolution, "first_convolution"},
      {kPointwiseConvolution, "pointwise_convolution"},
      {kDepthwiseConvolution, "depthwise_convolution"},
      {kLargeDepthwiseConvolution, "large_depthwise_convolution"},
      {kMatrixProduct, "matrix_product"},
      {kActivationProduct, "activation_product"},
      {kRecurrent, "recurrent"},
      {kElementwise, "elementwise"},
      {kDivision, "division"},
      {kTranscendental, "transcendental"},
      {kConversion, "conversion"},
      {kSoftmax, "softmax"},
      {kNormalization, "normalization"},
      {kReduction, "reduction"},
      {kPooling, "pooling"},
      {kResize, "resize"},
      {kTranspose, "transpose"},
      {kCopy, "copy"},
      {kOther, "other"}};
  return kNames;
}

constexpr bool counts_multiply_adds(OperatorClass kind) { return kind < OperatorClass::kElementwise; }

// Returns the class of which this one is a special case. Its speed applies if this one has none.
constexpr std::optional<OperatorClass> general_class_of(OperatorClass kind) {
  using enum OperatorClass;
  if (kind == kConvolution3x3 || kind == kFirstConvolution || kind == kPointwiseConvolution)
    return kConvolution;
  if (kind == kLargeDepthwiseConvolution) return kDepthwiseConvolution;
  if (kind == kActivationProduct) return kMatrixProduct;
  return std::nullopt;
}

}  // namespace nnemu
