#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/operators/window.h"

// ONNX's integer tensors have no scale of their own. These operators take scales and zero points as
// arguments.
namespace nnemu::source::onnx {

// Arguments: x, the scale, an optional zero point.
struct QuantizeLinear {
  std::int32_t axis = 1;        // It matters only if there are several scales.
  std::int32_t block_size = 0;  // The number of neighbours along `axis` that share a scale, or 0.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the scale, an optional zero point. A QDQ group is an operator between DequantizeLinear and
// QuantizeLinear nodes, which is read as one quantised operator. If only some of this node's readers belong
// to such groups, it has a second output for those: x unchanged, as a quantised tensor.
struct DequantizeLinear {
  // These two mean the same as in QuantizeLinear.
  std::int32_t axis = 1;
  std::int32_t block_size = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Quantises to uint8 over the range of its argument. It gives the integers, the scale and the zero point.
struct DynamicQuantizeLinear {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MatMulInteger. Arguments: a, b, and optionally their zero points.
struct IntegerMatrixProduct {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ConvInteger. Arguments: x, the filter, and optionally their zero points.
struct IntegerConvolution {
  Window window;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// MatMulNBits. Arguments: x, the weights packed into bytes as [columns, blocks, bytes], their scales,
// optional zero points, an optional bias.
struct PackedMatrixProduct {
  // The length of x's last axis, which is also the number of weights in each column.
  std::int32_t depth = 0;
  std::int32_t columns = 0;
  std::int32_t bits = 4;
  // The number of consecutive weights of a column that share a scale and a zero point.
  std::int32_t block_size = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// GatherBlockQuantized. Arguments: the table, the indices, the scales, optional zero points. A table of uint8
// packs numbers of `bits` bits along its last axis.
struct QuantizedGather {
  std::int32_t gather_axis = 0;
  std::int32_t quantized_axis = 1;
  std::int32_t bits = 4;
  std::int32_t block_size = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
