// The fused float operators that ONNX Runtime's optimisers write, in the domain com.microsoft.

#include <algorithm>
#include <optional>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/convolution.h"

#include "emulator/models/operators/onnx/attention.h"
#include "emulator/models/operators/onnx/linear_algebra.h"

namespace nnemu::source::onnx {
namespace {

constexpr float kTransformerEpsilon = 1e-12F;
constexpr float kDefaultMaskValue = -10000;

// Adds the node that `activation` names. `parameters` are its alpha and beta, or for Clip its bounds. One
// that is absent keeps its default.
std::string add_activation(NodeReader& node, Expansion& body, const std::string& x,
                           const std::vector<std::optional<float>>& parameters) {
  const std::string name = node.text("activation");
  if (name.empty()) return x;
  if (find_decoder("", name) == nullptr || name.find(':') != std::string::npos)
    invalid("it has the unknown activation {}", in_quotes(name));
  const char* const keys[] = {name == "Clip" ? "min" : "alpha",
                              name == "Clip" ? "max" : (name == "Selu" ? "gamma" : "beta")};
  Attributes attributes;
  for (std::size_t at = 0; at < std::min<std::size_t>(parameters.size(), 2); ++at) {
    if (parameters[at]) attributes[keys[at]] = make_attribute(std::vector{*parameters[at]});
  }
  return body.add(name, {x}, attributes);
}

// The inputs are x, the filter, the bias, and a tensor that is added before the activation.
Operator decode_fused_convolution(NodeReader& node) {
  const std::string activation = node.text("activation");
  const std::vector<float> parameters = node.numbers("activation_params");
  const bool is_relu6 = activation == "Clip" && parameters == std::vector<float>{0, 6};
  if (!node.has_input(3) && (activation == "Relu" || is_relu6)) {
    node.ignore({"kernel_shape", "group"});
    return Convolution{read_window(node), FilterLayout::kOIS,
                       is_relu6 ? Activation::kRelu6 : Activation::kRelu};
  }
  Expansion body(node);
  const std::string result =
      body.add("Conv", {node.input_name(0), node.input_name(1), node.input_name(2)}, window_attributes(body));
  return body.finish({add_activation(node, body, body.sum(result, node.input_name(3)),
                                     {parameters.begin(), parameters.end()})});
}

Operator decode_fused_gemm(NodeReader& node) {
  Expansion body(node);
  std::vector<std::optional<float>> parameters(2);
  for (const std::string_view name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (node.has(name)) parameters[name == "activation_alpha" ? 0 : 1] = node.number(name, 0);
  }
  const std::string result =
      body.add("Gemm", node.description().inputs, body.forwarded({"alpha", "beta", "transA", "transB"}));
  return body.finish({add_activation(node, body, result, parameters)});
}

Operator decode_fused_product(NodeReader& node) {
  return ScaledMatrixProduct{.alpha = node.number("alpha", 1),
                             .a = {node.flag("transA"), node.flag("transBatchA")},
                             .b = {node.flag("transB"), node.flag("transBatchB")}};
}

template <bool kApproximate>
Operator gelu_with_bias(NodeReader& node) {
  Expansion body(node);
  const Attributes attributes{
      {"approximate", make_attribute(std::vector<std::string>{kApproximate ? "tanh" : "none"})}};
  return body.finish({body.add("Gelu", {body.sum(node.input_name(0), node.input_name(1))}, attributes)});
}

Operator decode_bias_split_gelu(NodeReader& node) {
  Expansion body(node);
  const std::vector<std::string> halves = body.add_many(
      "Split", {body.sum(node.input_name(0), node.input_name(1))}, {{"axis", integer_attribute(-1)}}, 2);
  return body.finish({body.add("Mul", {halves[0], body.add("Gelu", {halves[1]})})});
}

Operator decode_bias_add(NodeReader& node) {
  Expansion body(node);
  return body.finish({body.add("Sum", node.description().inputs)});
}

Attributes epsilon_attribute(NodeReader& node, float fallback = kTransformerEpsilon) {
  return {{"epsilon", make_attribute(std::vector{node.number("epsilon", fallback)})}};
}

// The inputs are x, the skip connection, gamma, beta and a bias. The outputs are the result, the mean, the
// inverse standard deviation, and the sum before normalisation.
Operator decode_skip_layer_normalization(NodeReader& node) {
  Expansion body(node);
  const std::string sum = body.sum(body.sum(node.input_name(0), node.input_name(4)), node.input_name(1));
  std::vector<std::string> outputs =
      body.add_many("LayerNormalization", {sum, node.input_name(2), node.input_name(3)},
                    epsilon_attribute(node), node.has_output(1) || node.has_output(2) ? 3 : 1);
  outputs.resize(3);
  outputs.push_back(sum);
  return body.finish(outputs);
}

// The inputs are x, the skip connection, gamma and a bias. The outputs are in the same positions as above.
Operator decode_skip_rms_normalization(NodeReader& node) {
  Expansion body(node);
  const std::string sum = body.sum(body.sum(node.input_name(0), node.input_name(3)), node.input_name(1));
  const std::vector<std::string> results =
      body.add_many("SimplifiedLayerNormalization", {sum, node.input_name(2)}, epsilon_attribute(node),
                    node.has_output(2) ? 2 : 1);
  if (node.has_output(1)) unsupported("it has an output for the mean, which it does not compute");
  return body.finish({results.front(), "", results.back(), sum});
}

Operator decode_group_norm(NodeReader& node) {
  Expansion body(node);
  const bool channels_last = node.flag("channels_last", /*fallback=*/true);
  const auto reordered = [&](const std::string& x, std::vector<std::int64_t> order) {
    return channels_last ? body.add("Transpose", {x}, {{"perm", make_attribute(std::move(order))}}) : x;
  };
  Attributes attributes = epsilon_attribute(node, 1e-5F);
  attributes["num_groups"] = integer_attribute(node.integer("groups"));
  std::string result = body.add(
      "GroupNormalization",
      {reordered(node.input_name(0), {0, 3, 1, 2}), node.input_name(1), node.input_name(2)}, attributes);
  if (node.flag("activation")) result = body.add("Swish", {result});
  return body.finish({reordered(result, {0, 2, 3, 1})});
}

// It gives the normalised sum of the embeddings, the length of each sequence, and the sum itself.
Operator decode_embed_layer_normalization(NodeReader& node) {
  node.ignore({"mask_index_type"});
  Expansion body(node);
  const std::string tokens = node.input_name(0);
  const auto scalar = [&](std::int64_t value) { return body.constant(stored_integers({}, {value})); };
  // The inputs are 0 token ids, 1 segment ids, 2 to 4 the word, position and segment embeddings, 5 gamma, 6
  // beta, 7 the mask and 8 position ids.
  std::string positions = node.input_name(8);
  if (positions.empty()) {
    positions = body.add(
        "Range", {scalar(0), body.add("Gather", {body.add("Shape", {tokens}), scalar(1)}), scalar(1)});
  }
  std::string sum = body.sum(body.add("Gather", {node.input_name(2), tokens}),
                             body.add("Gather", {node.input_name(3), positions}));
  if (node.has_input(1)) sum = body.sum(sum, body.add("Gather", {node.input_name(4), node.input_name(1)}));
  // Without a mask the lengths are all 0, and subtracting the tokens from themselves gives zeros of the right
  // shape.
  const std::string mask = node.has_input(7) ? node.input_name(7) : body.add("Sub", {tokens, tokens});
  const std::string lengths = body.add("ReduceSum", {mask, body.constant(stored_integers({1}, {1}))},
                                       {{"keepdims", integer_attribute(0)}});
  return body.finish(
      {body.add("LayerNormalization", {sum, node.input_name(5), node.input_name(6)}, epsilon_attribute(node)),
       lengths, sum});
}

Scoring multi_head_scoring(NodeReader& node) {
  const std::int32_t heads = node.integer("num_heads");
  return {.query_heads = heads,
          .key_heads = heads,
          .scale = node.number("scale", 0),
          .is_causal = node.flag("unidirectional")};
}

Operator decode_self_attention(NodeReader& node) {
  return SelfAttention{multi_head_scoring(node), node.number("mask_filter_value", kDefaultMaskValue),
                       node.integers("qkv_hidden_sizes")};
}

// The inputs are x, the weights, the bias, the mask, the past keys and values, and a bias for the scores.
Operator decode_fused_attention(NodeReader& node) {
  Expansion body(node);
  const std::string projected =
      body.sum(body.add("MatMul", {node.input_name(0), node.input_name(1)}), node.input_name(2));
  return finish_self_attention(node, body,
                               {projected, node.input_name(3), node.input_name(4), node.input_name(5)});
}

Operator decode_multi_head_attention(NodeReader& node) {
  if (!node.has_input(2) || node.has_input(8) || node.has_input(9) || node.has_output(3)) {
    unsupported("it has packed inputs, a shared cache or an output for its scores");
  }
  return MultiHeadAttention{multi_head_scoring(node), node.number("mask_filter_value", kDefaultMaskValue)};
}

Operator decode_group_query_attention(NodeReader& node) {
  node.ignore({"kv_cache_bit_width"});
  if (node.text("k_quant_type", "NONE") != "NONE" || node.text("v_quant_type", "NONE") != "NONE")
    node.cannot_compute("its cache is quantised");
  if (node.integer("qk_output", 0) != 0) unsupported("it has an output for its scores");
  return GroupQueryAttention{.scoring = {.query_heads = node.integer("num_heads"),
                                         .key_heads = node.integer("kv_num_heads"),
                                         .scale = node.number("scale", 0),
                                         .soft_cap = node.number("softcap", 0),
                                         .is_causal = true},
                             .window = node.integer("local_window_size", -1),
                             .rotates = node.flag("do_rotary"),
                             .interleaved = node.flag("rotary_interleaved"),
                             .smooth_softmax = node.integer("smooth_softmax", 0) == 1};
}

Operator decode_fused_rotary_embedding(NodeReader& node) {
  if (node.flag("is_packed_batching") || node.number("scale", 1) != 1)
    node.cannot_compute("it has a packed batch or a scale");
  // This form has the positions before the cosine and sine tables, whereas the standard one has them last.
  node.set_arguments({node.input(0), node.input(2), node.input(3), node.input(1)});
  return RotaryEmbedding{node.integer("num_heads", 0), node.integer("rotary_embedding_dim", 0),
                         node.flag("interleaved"), true};
}

}  // namespace

Operator finish_self_attention(NodeReader& node, Expansion& body, std::vector<std::string> inputs) {
  node.ignore({"rotary_embedding_dim"});
  if (node.flag("past_present_share_buffer")) unsupported("its past and present keys share a buffer");
  if (node.flag("do_rotary")) node.cannot_compute("it rotates its queries and keys");
  Attributes attributes =
      body.forwarded({"num_heads", "scale", "unidirectional", "mask_filter_value", "qkv_hidden_sizes"});
  return body.finish(body.add_many("nnemu:SelfAttention", std::move(inputs), std::move(attributes),
                                   node.has_output(1) ? 2 : 1));
}

Decoders fused_decoders() {
  return {
      {"com.microsoft:FusedConv", decode_fused_convolution},
      {"com.microsoft:FusedGemm", decode_fused_gemm},
      {"com.microsoft:FusedMatMul", decode_fused_product},
      {"com.microsoft:BiasAdd", decode_bias_add},
      {"com.microsoft:BiasGelu", gelu_with_bias<false>},
      {"com.microsoft:FastGelu", gelu_with_bias<true>},
      {"com.microsoft:BiasSplitGelu", decode_bias_split_gelu},
      {"com.microsoft:SkipLayerNormalization", decode_skip_layer_normalization},
      {"com.microsoft:SkipSimplifiedLayerNormalization", decode_skip_rms_normalization},
      {"com.microsoft:EmbedLayerNormalization", decode_embed_layer_normalization},
      {"com.microsoft:GroupNorm", decode_group_norm},
      {"com.microsoft:Attention", decode_fused_attention},
      {"nnemu:SelfAttention", decode_self_attention},  // Only expansions use this.
      {"com.microsoft:MultiHeadAttention", decode_multi_head_attention},
      {"com.microsoft:GroupQueryAttention", decode_group_query_attention},
      {"com.microsoft:RotaryEmbedding", decode_fused_rotary_embedding},
  };
}

}  // namespace nnemu::source::onnx
