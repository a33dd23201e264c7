#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"
#include "emulator/models/graph/shapes.h"

// The fused operators of transformers. A tensor with heads is [batch, heads, tokens, size] or, at rank 3,
// [batch, tokens, heads * size].
namespace nnemu::source::onnx {

// Says how the scores of all the attention operators are computed.
struct Scoring {
  std::int32_t query_heads = 0;  // The numbers of heads matter only for tensors of rank 3.
  std::int32_t key_heads = 0;
  float scale = 0;         // 0 means 1 / sqrt(the size of a head).
  float soft_cap = 0;      // If it is not 0, a score becomes soft_cap * tanh(score / soft_cap).
  bool is_causal = false;  // If true, a query attends to no later keys.
};

// ONNX's Attention. Arguments: the queries, the keys, the values, and optionally a mask or bias, the past
// keys, the past values and the number of real keys. It gives the result, all keys, all values, and the
// scores.
struct Attention {
  // Says after which step the scores are copied to the last output.
  enum class Stage : std::uint8_t { kProduct, kSoftCap, kMask, kSoftmax };
  Scoring scoring;
  Stage stage = Stage::kProduct;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ONNX Runtime's MultiHeadAttention. Arguments: the queries, the keys, the values, and optionally the bias of
// all three, a padding mask, a bias of the scores, the past keys and the past values. It gives the result,
// all keys and all values.
struct MultiHeadAttention {
  Scoring scoring;
  float mask_value = 0;  // It is added to the scores of padding.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ONNX Runtime's Attention, once its input has been projected. Arguments: the queries, keys and values side
// by side, and optionally a padding mask, the past keys and values stacked, and a bias of the scores. It
// gives the result, and all keys and values stacked.
struct SelfAttention {
  Scoring scoring;
  // This is added to the scores of padding.
  float mask_value = 0;
  Integers widths;  // The widths of the queries, keys and values. If it is empty, they are equal.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ONNX Runtime's GroupQueryAttention. Arguments: the queries, the keys and the values (or all three in the
// first), the caches of keys and values, each sequence's last position, the longest length, and optionally
// the rotary cosines and sines, the positions, a bias of the scores and a sink for each head. It gives the
// result and both caches.
struct GroupQueryAttention {
  Scoring scoring;
  std::int32_t window = -1;  // If it is positive, a query sees only that many keys.
  // If true, a rotary embedding is applied to the queries and keys first.
  bool rotates = false;
  // This means the same as in RotaryEmbedding.
  bool interleaved = false;
  // A sink is an extra score that takes a share of the softmax but has no value. If this is true and no sinks
  // are given, each head has a sink of 0.
  bool smooth_softmax = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the cosines, the sines, optional positions. With positions, the cosines and sines are tables.
struct RotaryEmbedding {
  std::int32_t heads = 0;  // With 0, each head is just as wide as the rotation.
  std::int32_t width = 0;  // The width of the rotated part of each head. With 0, the cosines give it.
  // If true, neighbouring elements are rotated as a pair. If false, element i of the first half of the
  // rotated part pairs with element i of the second half.
  bool interleaved = false;
  // If true, a list of only one position gives that of the first token, and the other tokens count up from
  // it. ONNX Runtime's form of the operator does this.
  bool one_position_is_a_start = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
