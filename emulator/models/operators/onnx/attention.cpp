#include "emulator/models/operators/onnx/attention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "emulator/models/operators/onnx/math.h"

namespace nnemu::source::onnx {
namespace {

constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();

// Returns [batch, heads, tokens, size].
Dimensions shape_with_heads(const Dimensions& shape, std::int32_t heads) {
  if (shape.size() == 4) return shape;
  if (shape.size() != 3) invalid("a tensor of shape {} must have rank 3 or 4", to_string(shape));
  return {shape[0], to_size(heads), shape[1], exact_quotient(shape[2], heads)};
}

Value with_heads(const Math& math, const Value& x, std::int32_t heads) {
  if (x.rank() == 4) return x;
  return math.transpose(x.as(permuted(shape_with_heads(x.shape(), heads), {0, 2, 1, 3})), {0, 2, 1, 3});
}

// The shapes of the queries, keys and values, with their heads.
struct HeadShapes {
  Dimensions queries;
  Dimensions keys;
  Dimensions values;

  void set_key_count(std::int64_t count) { keys[2] = values[2] = to_size(count); }
  Dimensions scores() const { return with_size(queries, 3, keys[2]); }
};

// Sets the shape of the result and the work. The result is [batch, heads, tokens, size] if `keeps_heads` is
// true, and [batch, tokens, heads * size] if it is false.
void infer_attention(Inference& node, const HeadShapes& shapes, bool keeps_heads) {
  const auto& [queries, keys, values] = shapes;
  if (queries[0] != keys[0] || queries[3] != keys[3] || axes_of(keys, 0, 3) != axes_of(values, 0, 3)) {
    invalid("queries {}, keys {} and values {} do not fit together", to_string(queries), to_string(keys),
            to_string(values));
  }
  // This checks that the query heads divide evenly among the key heads.
  exact_quotient(queries[1], keys[1]);
  node.set_shape(keeps_heads
                     ? with_size(queries, 3, values[3])
                     : Dimensions{queries[0], queries[2], to_size(std::int64_t{queries[1]} * values[3])});
  const auto scores = static_cast<double>(element_count(shapes.scores()));
  node.set_work(WorkClass::kMatrixProduct, scores * (static_cast<double>(queries[3]) + values[3]), scores);
}

// The steps of scaled dot-product attention, on tensors with heads. Several query heads may share a key head.
class Scores {
 public:
  Scores(const Math& math, const Scoring& scoring, const Value& queries, const Value& keys)
      : math_(math), key_heads_(keys.dimension(1)) {
    const Value products = math.matmul(grouped(queries), keys, /*transpose_a=*/false, /*transpose_b=*/true);
    scores_ = math.scaled(products.as(with_size(queries.shape(), 3, keys.dimension(2))),
                          scoring.scale != 0 ? scoring.scale : 1 / std::sqrt(queries.dimension(3)));
  }

  const Value& value() const { return scores_; }
  Value key_positions() const { return math_.positions({scores_.dimension(3)}); }

  void cap(float limit) {
    if (limit != 0) scores_ = math_.unary(UnaryFunction::kScaledTanh, scores_, limit, 1.0 / limit);
  }

  void add(const std::optional<Value>& bias) {
    if (bias) scores_ = math_.add(scores_, math_.cast(*bias, scores_.type)).as(scores_.shape());
  }

  // Adds `penalty` to each score for which `visible` is false.
  void add_unless(const Value& visible, double penalty) {
    add(math_.select(visible, scalar_like(scores_, 0), scalar_like(scores_, penalty)));
  }

  // Lets query i see only the keys up to position `past` + i.
  void hide_later_keys(std::uint32_t past) {
    const Value queries =
        math_.add(math_.positions({scores_.dimension(2), 1}), integers_constant({}, {as_int(past)}));
    add_unless(math_.compare(Comparison::kLessEqual, key_positions(), queries), kHiddenScore);
  }

  // ONNX Runtime's padding mask has a flag for each key, or each sequence's end and perhaps its start.
  void mask_padding(const std::optional<Value>& given, float penalty) {
    if (!given) return;
    const Value mask = math_.int32(*given);
    const std::uint32_t batch = scores_.dimension(0);
    if (mask.rank() == 2 || mask.rank() == 3) {
      const Value flags = mask.as({batch, 1, mask.rank() == 3 ? mask.dimension(1) : 1, mask.shape().back()});
      add_unless(math_.compare(Comparison::kGreater, flags, scalar_like(flags, 0)), penalty);
      return;
    }
    if (mask.rank() != 1) unsupported("its mask has rank {}", mask.rank());
    const auto bounds = [&](std::uint32_t first) {
      return math_.slice(mask, 0, {first, batch}).as({batch, 1, 1, 1});
    };
    Value visible = math_.compare(Comparison::kLess, key_positions(), bounds(0));
    if (mask.elements() == std::size_t{2} * batch) {
      visible = math_.binary(BinaryFunction::kAnd, visible,
                             math_.compare(Comparison::kGreaterEqual, key_positions(), bounds(batch)));
    }
    add_unless(visible, penalty);
  }

  // A sink is an extra score that takes a share of the attention, but has no value.
  void softmax(const std::optional<Value>& sinks = {}) {
    if (!sinks) {
      scores_ = math_.softmax(scores_, 3);
      return;
    }
    const Value all =
        math_.concatenate({scores_, math_.broadcast(*sinks, with_size(scores_.shape(), 3, 1))}, 3);
    scores_ = math_.slice(math_.softmax(all, 3), 3, {0, scores_.dimension(3)});
  }

  // Returns the values weighted by the scores. The heads come before the tokens if `keeps_heads` is true, and
  // after them if it is false.
  Value weigh(const Value& values, bool keeps_heads) const {
    const Value result =
        math_.matmul(grouped(scores_), values).as(with_size(scores_.shape(), 3, values.dimension(3)));
    return keeps_heads ? result : math_.transpose(result, {0, 2, 1, 3});
  }

 private:
  // Merges the query heads that share a key head into the token axis, so that x has one head for each key
  // head.
  Value grouped(const Value& x) const {
    return x.as({x.dimension(0), key_heads_, x.dimension(1) / key_heads_ * x.dimension(2), x.dimension(3)});
  }

  const Math& math_;
  std::uint32_t key_heads_;
  Value scores_;
};

// Appends the current keys or values to the past ones, along the token axis.
Value after_past(const Math& math, const std::optional<Value>& past, const Value& current) {
  return past ? math.concatenate({math.real(*past), current}, 2) : current;
}

// Computes ONNX Runtime's two kinds of multi-head attention.
Value attend_with_padding(const Math& math, const Scoring& scoring, const std::array<Value, 3>& heads,
                          const std::optional<Value>& mask, float mask_value,
                          const std::optional<Value>& bias) {
  const auto& [queries, keys, values] = heads;
  Scores scores(math, scoring, queries, keys);
  scores.mask_padding(mask, mask_value);
  scores.add(bias);
  if (scoring.is_causal)
    scores.hide_later_keys(keys.dimension(2) - std::min(keys.dimension(2), queries.dimension(2)));
  scores.softmax();
  return scores.weigh(values, /*keeps_heads=*/false);
}

// Rotates the start of each head. The cosines and sines are [batch, tokens, pairs].
Value rotated(const Math& math, const Value& x, const Value& cosines, const Value& sines, bool interleaved) {
  const std::uint32_t pairs = cosines.of_rank(3).dimension(2);
  if (pairs > x.dimension(3) / 2) invalid("it rotates {} pairs in a head of size {}", pairs, x.dimension(3));
  const Value cosine = cosines.as(with_axis(cosines.shape(), 1, 1));
  const Value sine = sines.as(cosine.shape());
  const Value first = math.slice(x, 3, {0, pairs, interleaved ? 2 : 1});
  const Value second = math.slice(x, 3, interleaved ? AxisRange{1, pairs, 2} : AxisRange{pairs, pairs});
  const Dimensions half = with_axis(first.shape(), interleaved ? 4 : 3, 1);
  Value turned =
      math.concatenate({math.subtract(math.multiply(first, cosine), math.multiply(second, sine)).as(half),
                        math.add(math.multiply(first, sine), math.multiply(second, cosine)).as(half)},
                       interleaved ? 4 : 3)
          .as(with_size(x.shape(), 3, std::int64_t{2} * pairs));
  if (turned.shape() == x.shape()) return turned;
  return math.concatenate(
      {turned, math.slice(x, 3, {turned.dimension(3), x.dimension(3) - turned.dimension(3)})}, 3);
}

// Splits the last axis of x into three parts of those widths.
std::array<Value, 3> side_by_side(const Math& math, const Value& x, const Dimensions& widths) {
  const std::size_t last = axis_in(x.rank(), -1);
  return {math.slice(x, last, {0, widths[0]}), math.slice(x, last, {widths[0], widths[1]}),
          math.slice(x, last, {std::int64_t{widths[0]} + widths[1], widths[2]})};
}

Dimensions self_attention_widths(const NodeView& node, const Integers& given) {
  const std::uint32_t total = node.shape_of_rank(0, 3)[2];
  if (given.empty()) return Dimensions(3, exact_quotient(total, 3));
  if (given.size() != 3 || std::int64_t{given[0]} + given[1] + given[2] != total) {
    invalid("its `qkv_hidden_sizes` must be three sizes that add up to {}", total);
  }
  return to_shape(given);
}

Dimensions group_query_widths(const NodeView& node, const Scoring& scoring) {
  const std::uint32_t first = node.shape_of_rank(0, 3)[2];
  if (node.has_input(1)) return {first, node.shape_of_rank(1, 3)[2], node.shape_of_rank(2, 3)[2]};
  const std::int64_t size = exact_quotient(first, scoring.query_heads + std::int64_t{2} * scoring.key_heads);
  return {to_size(size * scoring.query_heads), to_size(size * scoring.key_heads),
          to_size(size * scoring.key_heads)};
}

HeadShapes shapes_of_widths(const Dimensions& x, const Dimensions& widths, const Scoring& scoring) {
  return {shape_with_heads(with_size(x, 2, widths[0]), scoring.query_heads),
          shape_with_heads(with_size(x, 2, widths[1]), scoring.key_heads),
          shape_with_heads(with_size(x, 2, widths[2]), scoring.key_heads)};
}

// Infers the operators whose first three arguments are the queries, keys and values. `past_keys` is the
// number of the optional argument that holds the past keys.
HeadShapes infer_with_cache(Inference& node, const Scoring& scoring, std::size_t past_keys) {
  HeadShapes shapes{shape_with_heads(node.shape(0), scoring.query_heads),
                    shape_with_heads(node.shape(1), scoring.key_heads),
                    shape_with_heads(node.shape(2), scoring.key_heads)};
  if (node.has_input(past_keys))
    shapes.set_key_count(std::int64_t{shapes.keys[2]} + node.shape_of_rank(past_keys, 4)[2]);
  infer_attention(node, shapes, node.rank(0) == 4);
  node.set_shape(shapes.keys, 1);
  node.set_shape(shapes.values, 2);
  node.set_shape(shapes.scores(), 3);
  return shapes;
}

}  // namespace

void Attention::infer(Inference& node) const { infer_with_cache(node, scoring, 4); }

// The optional arguments are the mask or bias (3), the past keys (4), the past values (5) and the number of
// real keys (6). Output 3 is the scores.
void Attention::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const Value queries = with_heads(math, math.real(node.input(0)), scoring.query_heads);
  const Value keys =
      after_past(math, node.optional_input(4), with_heads(math, math.real(node.input(1)), scoring.key_heads));
  const Value values =
      after_past(math, node.optional_input(5), with_heads(math, math.real(node.input(2)), scoring.key_heads));
  node.set(keys, 1);
  node.set(values, 2);

  Scores scores(math, scoring, queries, keys);
  if (stage == Stage::kProduct) node.set(scores.value(), 3);
  scores.cap(scoring.soft_cap);
  if (stage == Stage::kSoftCap) node.set(scores.value(), 3);
  if (const auto mask = math.real(node.optional_input(3))) {
    // A mask that is too short hides the remaining keys.
    const std::size_t last = axis_in(mask->rank(), -1);
    const std::uint32_t missing =
        mask->shape()[last] == 1 ? 0 : to_size(std::int64_t{keys.dimension(2)} - mask->shape()[last]);
    if (mask->code() == kB8) {
      scores.add_unless(math.extend(*mask, last, missing), kHiddenScore);
    } else {
      scores.add(math.extend(math.cast(*mask, queries.type), last, missing, kHiddenScore));
    }
  }
  if (scoring.is_causal) scores.hide_later_keys(node.has_input(4) ? node.dimension(4, 2) : 0);
  if (const auto counts = node.optional_input(6)) {
    const Value ends = math.int32(*counts).as({queries.dimension(0), 1, 1, 1});
    scores.add_unless(math.compare(Comparison::kLess, scores.key_positions(), ends), kHiddenScore);
  }
  if (stage == Stage::kMask) node.set(scores.value(), 3);
  scores.softmax();
  if (stage == Stage::kSoftmax) node.set(scores.value(), 3);
  node.set(scores.weigh(values, node.rank(0) == 4));
}

void MultiHeadAttention::infer(Inference& node) const { infer_with_cache(node, scoring, 6); }

// The optional arguments are the bias of the queries, keys and values (3), the padding mask (4), the bias of
// the scores (5), the past keys (6) and the past values (7).
void MultiHeadAttention::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  std::array<Value, 3> heads;
  std::int64_t offset = 0;
  for (std::size_t at = 0; at < heads.size(); ++at) {
    Value x = math.real(node.input(at));
    // Keys and values that already have their heads come from a cache, and include their bias.
    if (node.has_input(3) && x.rank() == 3) {
      x = math.add(x, math.slice(math.real(node.input(3)).of_rank(1), 0, {offset, x.dimension(2)}));
      offset += x.dimension(2);
    }
    heads[at] = with_heads(math, x, scoring.query_heads);
    if (at == 0) continue;
    heads[at] = after_past(math, node.optional_input(5 + at), heads[at]);
    node.set(heads[at], at);
  }
  node.set(
      attend_with_padding(math, scoring, heads, node.optional_input(4), mask_value, node.optional_input(5)));
}

void SelfAttention::infer(Inference& node) const {
  HeadShapes shapes = shapes_of_widths(node.shape(0), self_attention_widths(node, widths), scoring);
  if (node.has_input(2)) shapes.set_key_count(std::int64_t{shapes.keys[2]} + node.shape_of_rank(2, 5)[3]);
  infer_attention(node, shapes, /*keeps_heads=*/false);
  node.set_shape(with_axis(shapes.keys, 0, 2), 1);
}

void SelfAttention::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  std::array<Value, 3> heads =
      side_by_side(math, math.real(node.input(0)), self_attention_widths(node, widths));
  for (Value& x : heads) x = with_heads(math, x, scoring.query_heads);
  if (const auto past = node.optional_input(2)) {
    for (const std::int32_t at : {0, 1}) {
      heads[at + 1] =
          after_past(math, math.slice(*past, 0, {at, 1}).as(without_axis(past->shape(), 0)), heads[at + 1]);
    }
  }
  if (node.has_output(1)) node.set(math.concatenate({heads[1], heads[2]}, 0), 1);
  node.set(
      attend_with_padding(math, scoring, heads, node.optional_input(1), mask_value, node.optional_input(3)));
}

void GroupQueryAttention::infer(Inference& node) const {
  HeadShapes shapes = shapes_of_widths(node.shape(0), group_query_widths(node, scoring), scoring);
  const std::int64_t cached = node.has_input(3) ? node.shape_of_rank(3, 4)[2] : 0;
  // If the total length is not known until run time, the estimate is a full cache plus the new tokens.
  const std::int64_t total = node.is_known(6) ? node.integer(6) : cached + shapes.queries[2];
  // A cache that is already large enough keeps its size.
  shapes.set_key_count(std::max(total, cached));
  node.set_shape(shapes.keys, 1);
  node.set_shape(shapes.values, 2);
  shapes.set_key_count(total);
  infer_attention(node, shapes, /*keeps_heads=*/false);
  if (!node.is_known(6)) throw NeedsRunTimeValues();
}

// The arguments after the first three are the caches of keys (3) and values (4), each sequence's last
// position (5), the longest length (6), the cosines (7), the sines (8), the rotary positions (9), the bias of
// the scores (10) and the sinks (11).
void GroupQueryAttention::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::uint32_t batch = node.dimension(0, 0);
  const std::uint32_t tokens = node.dimension(0, 1);
  const std::uint32_t longest = to_size(node.integer(6));
  std::array<Value, 3> heads = node.has_input(1)
                                   ? std::array{node.input(0), node.input(1), node.input(2)}
                                   : side_by_side(math, node.input(0), group_query_widths(node, scoring));
  for (std::size_t at = 0; at < heads.size(); ++at) {
    heads[at] = with_heads(math, math.real(heads[at]), at == 0 ? scoring.query_heads : scoring.key_heads);
  }
  // A first prompt starts at position 0. Later tokens end at each sequence's last position.
  Value rows = math.positions({1, tokens});
  const Value last = math.int32(node.input(5)).as({batch, 1});
  if (tokens != longest) rows = math.add(rows, math.subtract(last, scalar_like(last, tokens - 1.0)));
  if (rotates) {
    const Value positions = node.optional_input(9).value_or(rows).of_rank(2);
    const Value cosines = math.real(math.gather(node.input(7), 0, positions));
    const Value sines = math.real(math.gather(node.input(8), 0, positions));
    for (const std::size_t at : {0, 1}) heads[at] = rotated(math, heads[at], cosines, sines, interleaved);
  }
  for (const std::size_t at : {1, 2}) {
    const Value& update = heads[at];
    const Value past = node.has_input(at + 2)
                           ? math.real(node.input(at + 2)).of_rank(4)
                           : emitter.filled(update.type.with_dimensions(with_size(update.shape(), 2, 0)), 0);
    const Value cache = math.write_rows(math.extend(past, 2, longest - std::min(longest, past.dimension(2))),
                                        2, rows, update);
    node.set(cache, at);
    heads[at] = math.slice(cache, 2, {0, longest});
  }

  Scores scores(math, scoring, heads[0], heads[1]);
  scores.cap(scoring.soft_cap);
  scores.add(node.optional_input(10));
  const Value distance = math.subtract(rows.as({rows.dimension(0), 1, tokens, 1}), scores.key_positions());
  scores.add_unless(math.compare(Comparison::kGreaterEqual, distance, scalar_like(distance, 0)),
                    kHiddenScore);
  if (window > 0)
    scores.add_unless(math.compare(Comparison::kLess, distance, scalar_like(distance, window)), kHiddenScore);
  std::optional<Value> sinks = math.real(node.optional_input(11));
  if (sinks) sinks = sinks->as({to_size(scoring.query_heads), 1, 1});
  if (!sinks && smooth_softmax) sinks = scalar_like(heads[0], 0);
  scores.softmax(sinks);
  node.set(scores.weigh(heads[2], /*keeps_heads=*/false));
}

void RotaryEmbedding::infer(Inference& node) const {
  node.set_shape(node.shape(0));
  node.set_work(WorkClass::kElementwise, 0, 3 * static_cast<double>(node.elements(0)));
}

void RotaryEmbedding::lower(const Lowering& node, Emitter& emitter) const {
  const Math math(emitter);
  const std::uint32_t pairs = width != 0 ? to_size(width) / 2 : node.dimension(1, -1);
  const bool counts_heads = heads == 0 && node.rank(0) == 3;
  const Value x = with_heads(
      math, math.real(node.input(0)),
      counts_heads ? as_int(exact_quotient(node.dimension(0, 2), std::int64_t{2} * pairs)) : heads);
  std::optional<Value> positions = node.optional_input(3);
  if (positions && one_position_is_a_start && positions->elements() == 1) {
    positions = math.add(math.positions({1, x.dimension(2)}), math.int32(*positions).as({}));
  }
  const auto angles = [&](std::size_t at) {
    const Value found = positions ? math.gather(node.input(at).of_rank(2), 0, *positions) : node.input(at);
    return math.real(math.slice(found.of_rank(3), 2, {0, pairs}));
  };
  const Value result = rotated(math, x, angles(1), angles(2), interleaved);
  node.set(node.rank(0) == 4 ? result : math.transpose(result, {0, 2, 1, 3}));
}

}  // namespace nnemu::source::onnx
