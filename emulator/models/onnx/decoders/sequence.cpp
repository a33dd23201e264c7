// Control flow, and the operators for sequences: recurrent layers, attention and signal processing.

#include <algorithm>
#include <map>

#include "emulator/base/text.h"
#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/control_flow.h"
#include "emulator/models/operators/onnx/attention.h"
#include "emulator/models/operators/onnx/loops.h"
#include "emulator/models/operators/onnx/recurrent.h"
#include "emulator/models/operators/onnx/signal.h"

namespace nnemu::source::onnx {
namespace {

using ops::internal::Direction;
using ops::internal::RecurrentCell;

Operator decode_if(NodeReader& node) {
  node.set_arguments({node.input(0)});
  const std::vector<SubgraphIndex> branches =
      node.add_subgraphs({{&node.graph("then_branch")}, {&node.graph("else_branch")}});
  return If{branches[0], branches[1]};
}

// The inputs are the maximum number of iterations, the first condition, and the carried values. The body's
// first output is the next condition, which is not an output of the node.
Operator decode_loop(NodeReader& node) {
  std::vector<TensorIndex> arguments{node.input(0), node.input(1)};
  std::vector<ElementType> types{ElementType::kInt64, ElementType::kBool};
  for (std::size_t at = 2; at < node.input_count(); ++at) {
    arguments.push_back(node.input(at));
    types.push_back(node.input_type(at));
  }
  const std::size_t state_count = arguments.size() - 2;
  if (node.output_count() < state_count) invalid("it has fewer outputs than values that it carries");
  node.set_arguments(arguments);
  return Loop{node.add_subgraphs({{&node.graph("body"), types}}, 1).front(), state_count};
}

std::vector<Scan::Sequence> scanned_sequences(std::size_t count, Integers axes, Integers directions) {
  axes.resize(count);
  directions.resize(count);
  std::vector<Scan::Sequence> sequences;
  for (std::size_t at = 0; at < count; ++at) sequences.push_back({axes[at], directions[at] != 0});
  return sequences;
}

Operator decode_scan(NodeReader& node) {
  // Before opset 9, every tensor has a batch axis, and input 0 gives the length of each sequence.
  const bool has_batch = node.opset() < 9;
  if (has_batch && node.has_input(0)) node.cannot_compute("its sequences differ in length");
  std::vector<TensorIndex> arguments;
  std::vector<ElementType> types;
  for (std::size_t at = has_batch ? 1 : 0; at < node.input_count(); ++at) {
    arguments.push_back(node.input(at));
    types.push_back(node.input_type(at));
  }
  const std::size_t scanned = to_size(node.integer("num_scan_inputs"));
  if (scanned == 0 || scanned > arguments.size() || arguments.size() - scanned > node.output_count()) {
    invalid("its `num_scan_inputs` does not fit its inputs and outputs");
  }
  const std::size_t state_count = arguments.size() - scanned;
  node.set_arguments(arguments);
  return Scan{
      .body = node.add_subgraphs({{&node.graph("body"), types}}).front(),
      .state_count = state_count,
      .inputs = scanned_sequences(scanned, node.integers("scan_input_axes"),
                                  node.integers(has_batch ? "directions" : "scan_input_directions")),
      .outputs = scanned_sequences(node.output_count() - state_count, node.integers("scan_output_axes"),
                                   node.integers("scan_output_directions")),
      .has_batch = has_batch};
}

// The lists of alphas and betas have entries only for the functions that take them.
std::vector<RecurrentLayer::GateActivation> gate_activations(NodeReader& node) {
  using enum ops::internal::UnaryFunction;
  struct Known {
    RecurrentLayer::GateActivation defaults;
    // The number of parameters that it takes: 1 is alpha alone, and 2 is alpha and beta.
    int parameters = 0;
  };
  static const std::map<std::string, Known> kKnown{{"relu", {{kRelu}}},
                                                   {"tanh", {{kTanh}}},
                                                   {"sigmoid", {{kLogistic}}},
                                                   {"softsign", {{kSoftsign}}},
                                                   {"softplus", {{kSoftplus}}},
                                                   {"leakyrelu", {{kLeakyRelu, 0.01F}, 1}},
                                                   {"thresholdedrelu", {{kThresholdedRelu, 1}, 1}},
                                                   {"elu", {{kElu, 1}, 1}},
                                                   {"affine", {{kAffine, 1, 0}, 2}},
                                                   {"scaledtanh", {{kScaledTanh, 1, 1}, 2}},
                                                   {"hardsigmoid", {{kHardSigmoid, 0.2F, 0.5F}, 2}}};
  const std::vector<float> alphas = node.numbers("activation_alpha");
  const std::vector<float> betas = node.numbers("activation_beta");
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<RecurrentLayer::GateActivation> activations;
  for (const std::string& name : node.texts("activations")) {
    const auto known = kKnown.find(to_lower(name));
    if (known == kKnown.end()) invalid("it has the unknown activation {}", in_quotes(name));
    RecurrentLayer::GateActivation& activation = activations.emplace_back(known->second.defaults);
    if (known->second.parameters >= 1 && alpha != alphas.end()) activation.alpha = *alpha++;
    if (known->second.parameters == 2 && beta != betas.end()) activation.beta = *beta++;
  }
  return activations;
}

Operator recurrent_layer(NodeReader& node, RecurrentCell cell) {
  node.ignore({"hidden_size"});
  RecurrentLayer layer{
      .cell = cell,
      .direction = node.choice<Direction>("direction", {{"forward", Direction::kForward},
                                                        {"reverse", Direction::kReverse},
                                                        {"bidirectional", Direction::kBoth}}),
      .clip = node.number("clip", 0),
      .batch_major = node.flag("layout"),
      .activations = gate_activations(node)};
  // The default of a plain RNN lists two activations, even for one direction.
  if (cell == RecurrentCell::kSimple && layer.direction != Direction::kBoth && layer.activations.size() == 2)
    layer.activations.pop_back();
  return layer;
}

Operator decode_gru(NodeReader& node) {
  return recurrent_layer(
      node, node.flag("linear_before_reset") ? RecurrentCell::kGruResetAfterLinear : RecurrentCell::kGru);
}

Operator decode_lstm(NodeReader& node) {
  return recurrent_layer(node,
                         node.flag("input_forget") ? RecurrentCell::kLstmCoupled : RecurrentCell::kLstm);
}

Operator decode_linear_attention(NodeReader& node) {
  node.ignore({"chunk_size"});
  const auto [decays, has_rate] =
      node.choice<std::pair<bool, bool>>("update_rule", {{"gated_delta", {true, true}},
                                                         {"gated", {true, false}},
                                                         {"delta", {false, true}},
                                                         {"linear", {false, false}}});
  if ((decays && !node.has_input(4)) || (has_rate && !node.has_input(5)))
    invalid("it lacks an input that its `update_rule` needs");
  node.set_arguments({node.input(0), node.input(1), node.input(2), node.input(3),
                      decays ? node.input(4) : kOmitted, has_rate ? node.input(5) : kOmitted});
  if (node.has_input(3)) node.set_type(node.input_type(3), 1);
  return LinearAttention{node.integer("q_num_heads"), node.integer("kv_num_heads"), node.number("scale", 0)};
}

Operator decode_causal_convolution(NodeReader& node) {
  if (node.integer("ndim", 1) != 1) node.cannot_compute("it has more than one spatial axis");
  return CausalConvolution{
      node.choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}})};
}

Operator decode_attention(NodeReader& node) {
  node.ignore({"softmax_precision"});  // The softmax never has less precision than float32.
  const std::int32_t stage = node.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3) invalid("its `qk_matmul_output_mode` cannot be {}", stage);
  node.set_type(node.input_type(2), 2);
  return Attention{{.query_heads = node.integer("q_num_heads", 0),
                    .key_heads = node.integer("kv_num_heads", 0),
                    .scale = node.number("scale", 0),
                    .soft_cap = node.number("softcap", 0),
                    .is_causal = node.flag("is_causal")},
                   static_cast<Attention::Stage>(stage)};
}

Operator decode_rotary_embedding(NodeReader& node) {
  return RotaryEmbedding{node.integer("num_heads", 0), node.integer("rotary_embedding_dim", 0),
                         node.flag("interleaved")};
}

Operator decode_fourier_transform(NodeReader& node) {
  const TensorIndex axis =
      node.has_input(2) ? node.input(2) : node.scalar(node.integer("axis", node.opset() < 20 ? 1 : -2));
  node.set_arguments({node.input(0), node.input(1), axis});
  return FourierTransform{node.flag("inverse"), node.flag("onesided")};
}

Operator cosine_window(NodeReader& node, const std::array<double, 3>& coefficients) {
  node.set_type(node.element_type("output_datatype", ElementType::kFloat32));
  return CosineWindow{coefficients, node.flag("periodic", /*fallback=*/true)};
}

Operator decode_mel_weight_matrix(NodeReader& node) {
  node.set_type(node.element_type("output_datatype", ElementType::kFloat32));
  return MelWeightMatrix{};
}

}  // namespace

Decoders sequence_decoders() {
  return {
      {"If", decode_if},
      {"Loop", decode_loop},
      {"Scan", decode_scan},
      {"RNN", [](NodeReader& node) { return recurrent_layer(node, RecurrentCell::kSimple); }},
      {"GRU", decode_gru},
      {"LSTM", decode_lstm},
      {"LinearAttention", decode_linear_attention},
      {"com.microsoft:LinearAttention", decode_linear_attention},
      {"CausalConvWithState", decode_causal_convolution},
      {"com.microsoft:CausalConvWithState", decode_causal_convolution},
      {"Attention", decode_attention},
      {"RotaryEmbedding", decode_rotary_embedding},
      {"DFT", decode_fourier_transform},
      {"STFT",
       [](NodeReader& node) -> Operator {
         return ShortTimeFourierTransform{node.flag("onesided", /*fallback=*/true)};
       }},
      {"BlackmanWindow", [](NodeReader& node) { return cosine_window(node, {0.42, -0.5, 0.08}); }},
      {"HammingWindow", [](NodeReader& node) { return cosine_window(node, {25.0 / 46, -21.0 / 46, 0}); }},
      {"HannWindow", [](NodeReader& node) { return cosine_window(node, {0.5, -0.5, 0}); }},
      {"MelWeightMatrix", decode_mel_weight_matrix},
  };
}

}  // namespace nnemu::source::onnx
