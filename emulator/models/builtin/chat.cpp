// Builds a small decoder-only transformer. Like an on-device language model, it takes embeddings instead of
// token numbers, and the app keeps the cache of keys and values between calls.

#include <algorithm>
#include <cmath>
#include <vector>

#include "emulator/models/builtin/architectures.h"
#include "emulator/models/builtin/seeded_network.h"
#include "runtime/core/format.h"

namespace nnemu::builtin {
namespace {

class ChatBuilder {
 public:
  explicit ChatBuilder(const BuiltinModelSpec& spec)
      : network_(spec.type, spec.blank),
        graph_(network_.graph()),
        is_decode_(spec.signature == "decode"),
        context_(*spec.size),
        tokens_(is_decode_ ? 1 : context_),
        heads_(std::max(1U, static_cast<std::uint32_t>(std::lround(kHeads * spec.width)))),
        channels_(heads_ * kHeadChannels) {}

  SharedModel build() {
    OperandIndex x = graph_.input({kFloat, {tokens_, channels_}}, "embeddings");
    const std::optional<OperandIndex> mask = is_decode_ ? std::nullopt : std::optional(causal_mask());
    for (int layer = 1; layer <= kLayers; ++layer) {
      const std::string name = fmt::format("layer_{}", layer);
      x = add(kAdd, name + "/attended", {x, attention(name, normalized(name + "/norm_1", x), mask), 0});
      x = add(kAdd, name + "/output", {x, feed_forward(name, normalized(name + "/norm_2", x)), 0});
    }
    if (tokens_ > 1) x = add(kSlice, "last_token", {x, list({tokens_ - 1, 0}), list({1, channels_})});
    outputs_.insert(outputs_.begin(), dense("logits", normalized("norm", x), kVocabulary, 1.0 / channels_));
    return *graph_.finish(outputs_);
  }

 private:
  using enum OperationCode;
  static constexpr OperandCode kFloat = OperandCode::kTensorFloat32;
  static constexpr int kLayers = 6;
  static constexpr std::uint32_t kHeads = 8;
  static constexpr std::uint32_t kHeadChannels = 64;
  static constexpr std::uint32_t kFeedForwardExpansion = 3;
  static constexpr std::uint32_t kVocabulary = 8000;
  // This hides a later token from the softmax, and still fits in float16.
  static constexpr float kMasked = -1e4F;

  static std::vector<std::int32_t> list(const Dimensions& sizes) { return {sizes.begin(), sizes.end()}; }

  OperandIndex add(OperationCode code, const std::string& name, const std::vector<Graph::Input>& inputs) {
    return graph_.add(code, inputs, {.name = name}, name);
  }

  // The result has a variance of about 1 if the input's elements have this mean square.
  OperandIndex dense(const std::string& name, OperandIndex x, std::uint32_t units, double mean_square) {
    const Dimensions shape{units, graph_.operand(x).type.dimensions.back()};
    const OperandIndex weights = network_.matrix(name + "/weights", shape, mean_square);
    const OperandIndex bias = graph_.constant({kFloat, {units}}, std::vector<float>(units), name + "/bias");
    return add(kFullyConnected, name, {x, weights, bias, 0});
  }

  // This is RMS normalisation, with its scale folded into the weights that follow.
  OperandIndex normalized(const std::string& name, OperandIndex x) {
    return add(kL2Normalization, name, {x});
  }

  OperandIndex causal_mask() {
    std::vector<float> mask(std::size_t{tokens_} * tokens_);
    for (std::size_t at = 0; at < mask.size(); ++at) mask[at] = at % tokens_ > at / tokens_ ? kMasked : 0;
    return graph_.constant({kFloat, {tokens_, tokens_}}, std::move(mask), "mask");
  }

  // Returns a projection of the tokens, with the shape [heads, tokens, channels of a head].
  OperandIndex project_to_heads(const std::string& name, OperandIndex x) {
    x = dense(name, x, channels_, 1.0 / channels_);
    x = add(kReshape, name + "/split", {x, list({tokens_, heads_, kHeadChannels})});
    return add(kTranspose, name + "/heads", {x, list({1, 0, 2})});
  }

  // Makes the new keys or values an output. Returns them, after those of the cache if this is a decode step.
  OperandIndex with_cache(const std::string& name, OperandIndex fresh) {
    outputs_.push_back(fresh);
    if (!is_decode_) return fresh;
    const OperandIndex cache = graph_.input({kFloat, {heads_, context_, kHeadChannels}}, name + "/cache");
    return add(kConcatenation, name + "/all", {cache, fresh, 1});
  }

  OperandIndex attention(const std::string& name, OperandIndex x, std::optional<OperandIndex> mask) {
    const OperandIndex queries = project_to_heads(name + "/queries", x);
    const OperandIndex keys = with_cache(name + "/keys", project_to_heads(name + "/keys", x));
    const OperandIndex values = with_cache(name + "/values", project_to_heads(name + "/values", x));
    x = add(kBatchMatmul, name + "/scores", {queries, keys, false, true});
    if (mask) x = add(kAdd, name + "/masked", {x, *mask, 0});
    x = add(kSoftmax, name + "/softmax", {x, 1 / std::sqrt(double{kHeadChannels})});
    x = add(kBatchMatmul, name + "/mixed", {x, values, false, false});
    x = add(kTranspose, name + "/tokens", {x, list({1, 0, 2})});
    x = add(kReshape, name + "/joined", {x, list({tokens_, channels_})});
    return dense(name + "/attention", x, channels_, 1);
  }

  // The activation is SwiGLU.
  OperandIndex feed_forward(const std::string& name, OperandIndex x) {
    const std::uint32_t units = kFeedForwardExpansion * channels_;
    const OperandIndex gate = dense(name + "/gate", x, units, 1.0 / channels_);
    const OperandIndex silu = add(kMul, name + "/silu", {gate, add(kLogistic, name + "/sigmoid", {gate}), 0});
    const OperandIndex up = dense(name + "/up", x, units, 1.0 / channels_);
    return dense(name + "/down", add(kMul, name + "/gated", {silu, up, 0}), channels_, 1);
  }

  SeededNetwork network_;
  Graph& graph_;
  bool is_decode_;
  std::uint32_t context_;  // The number of tokens in the prompt, and so in the cache of a decode step.
  std::uint32_t tokens_;   // The number of tokens that one call takes.
  std::uint32_t heads_;
  std::uint32_t channels_;
  std::vector<OperandIndex> outputs_;
};

}  // namespace

SharedModel chat(const BuiltinModelSpec& spec) { return ChatBuilder(spec).build(); }

}  // namespace nnemu::builtin
