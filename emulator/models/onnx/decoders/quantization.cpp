// Quantised operators. One that takes scales for its inputs and its result expands to a QDQ group, which runs
// on integers if the scales are constants.

#include "emulator/models/operators/onnx/quantization.h"

#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/onnx/quantized_groups.h"

namespace nnemu::source::onnx {
namespace {

Operator decode_quantize(NodeReader& node) {
  node.ignore({"saturate", "precision"});
  node.set_type(
      node.element_type("output_dtype", node.has_input(2) ? node.input_type(2) : ElementType::kUint8));
  return QuantizeLinear{node.integer("axis", 1), node.integer("block_size", 0)};
}

Operator decode_dequantize(NodeReader& node) {
  if (node.output_count() != 1 || !node.has_input(0)) invalid("it must have an input and one output");
  node.set_type(node.element_type("output_dtype", node.input_type(1)));
  return DequantizeLinear{node.integer("axis", 1), node.integer("block_size", 0)};
}

Operator decode_dynamic_quantize(NodeReader& node) {
  for (const std::size_t at : {0, 2}) node.set_type(ElementType::kUint8, at);
  return DynamicQuantizeLinear{};
}

Operator decode_integer_product(NodeReader& node) {
  node.set_type(ElementType::kInt32);
  return IntegerMatrixProduct{};
}

Operator decode_integer_convolution(NodeReader& node) {
  node.ignore({"kernel_shape", "group"});
  node.set_type(ElementType::kInt32);
  return IntegerConvolution{read_window(node)};
}

// The expansion of a node whose integer inputs are each followed by their scale and zero point.
class QuantizedBody : public Expansion {
 public:
  explicit QuantizedBody(NodeReader& node, std::int32_t opset = kNewestOpset)
      : Expansion(node, opset), node_(node) {}

  // Adds a node that dequantises input `at` with the scale and the zero point that follow it.
  std::string dequantized(std::size_t at, std::int32_t axis = 1) {
    return add("DequantizeLinear", {node_.input_name(at), node_.input_name(at + 1), node_.input_name(at + 2)},
               {{"axis", integer_attribute(axis)}});
  }

  // An int32 bias has the scale of the products of inputs 0 and 3.
  std::string dequantized_bias(std::size_t at) {
    if (!node_.has_input(at)) return {};
    const std::vector<double> input = stored_numbers(node_.input_tensor(1));
    const std::vector<double> weights = stored_numbers(node_.input_tensor(4));
    std::string scale;
    if (input.size() == 1 && !weights.empty()) {
      std::vector<float> products;
      for (const double weight : weights) products.push_back(static_cast<float>(input[0] * weight));
      scale = constant(stored_floats({to_size(std::ssize(weights))}, products));
    } else {
      scale = add("Mul", {node_.input_name(1), node_.input_name(4)});
    }
    return add("DequantizeLinear", {node_.input_name(at), scale}, {{"axis", integer_attribute(-1)}});
  }

  // `scale` is the position of the result's scale. Without a zero point, the result has the type of input
  // `like`.
  Operator finish_quantized(const std::string& result, std::size_t scale, std::size_t like = 0) {
    constexpr std::int64_t kInt8Code = 3;
    Attributes attributes;
    if (!node_.has_input(scale + 1) && node_.input_type(like) == ElementType::kInt8) {
      attributes["output_dtype"] = integer_attribute(kInt8Code);
    }
    return finish(
        {add("QuantizeLinear", {result, node_.input_name(scale), node_.input_name(scale + 1)}, attributes)});
  }

 private:
  NodeReader& node_;
};

void reject_channels_last(NodeReader& node) {
  if (node.flag("channels_last"))
    unsupported("it has its channels last, as in a model that was optimised for one machine");
}

// The inputs are x at 0 and the filter at 3, each with its scale and zero point, then the result's scale and
// zero point at 6, and the bias at 8.
Operator decode_qlinear_convolution(NodeReader& node) {
  reject_channels_last(node);
  QuantizedBody body(node);
  return body.finish_quantized(
      body.add("Conv", {body.dequantized(0), body.dequantized(3, 0), body.dequantized_bias(8)},
               window_attributes(body)),
      6);
}

Operator decode_qlinear_product(NodeReader& node) {
  QuantizedBody body(node);
  return body.finish_quantized(body.add("MatMul", {body.dequantized(0, -2), body.dequantized(3, -1)}), 6);
}

// The inputs are A at 0 and B at 3, each with its scale and zero point, the bias at 6, and the result's
// optional scale and zero point at 7.
Operator decode_quantized_gemm(NodeReader& node) {
  QuantizedBody body(node);
  Attributes attributes = body.forwarded({"alpha", "transA", "transB"});
  // QGemm adds its bias before it multiplies by alpha, so Gemm's beta must equal alpha.
  attributes["beta"] = make_attribute(std::vector{node.number("alpha", 1)});
  const std::string result = body.add(
      "Gemm",
      {body.dequantized(0), body.dequantized(3, node.flag("transB") ? 0 : 1), body.dequantized_bias(6)},
      attributes);
  return node.has_input(7) ? body.finish_quantized(result, 7) : body.finish({result});
}

// Returns "Add" for "QLinearAdd".
std::string float_operator_of(const NodeReader& node) {
  return node.description().operator_name.substr(std::string_view("QLinear").size());
}

Operator decode_qlinear_binary(NodeReader& node) {
  QuantizedBody body(node);
  return body.finish_quantized(body.add(float_operator_of(node), {body.dequantized(0), body.dequantized(3)}),
                               6);
}

Operator decode_qlinear_unary(NodeReader& node) {
  reject_channels_last(node);
  QuantizedBody body(node);
  Attributes attributes = window_attributes(body);
  attributes.merge(body.forwarded({"alpha", "axes", "keepdims"}));
  return body.finish_quantized(body.add(float_operator_of(node), {body.dequantized(0)}, attributes), 3);
}

Operator decode_qlinear_softmax(NodeReader& node) {
  QuantizedBody body(node, node.integer("opset"));
  return body.finish_quantized(
      body.add("Softmax", {body.dequantized(0)}, {{"axis", integer_attribute(node.integer("axis", -1))}}), 3);
}

// The result's scale and zero point come first. Each part then follows with its own scale and zero point.
Operator decode_qlinear_concat(NodeReader& node) {
  QuantizedBody body(node);
  std::vector<std::string> parts;
  for (std::size_t at = 2; at < node.input_count(); at += 3) parts.push_back(body.dequantized(at));
  return body.finish_quantized(body.add("Concat", parts, body.forwarded({"axis"})), 0, 2);
}

Operator decode_qlinear_where(NodeReader& node) {
  QuantizedBody body(node);
  return body.finish_quantized(
      body.add("Where", {node.input_name(0), body.dequantized(1), body.dequantized(4)}), 7, 1);
}

// The names of the integers, the scale and the zero point.
struct QuantizedNames {
  std::string integers;
  std::string scale;
  std::string zero_point;
};

std::string scaled_integer_product(Expansion& body, const QuantizedNames& a, const QuantizedNames& b,
                                   const std::string& bias) {
  const std::string sums = body.add("MatMulInteger", {a.integers, b.integers, a.zero_point, b.zero_point});
  const std::string scale = body.add("Mul", {a.scale, b.scale});
  return body.sum(body.add("Mul", {body.add("CastLike", {sums, scale}), scale}), bias);
}

// The inputs are A, B, their two scales, their two zero points, and a bias.
Operator decode_integer_product_to_float(NodeReader& node) {
  Expansion body(node);
  return body.finish({scaled_integer_product(
      body, {node.input_name(0), node.input_name(2), node.input_name(4)},
      {node.input_name(1), node.input_name(3), node.input_name(5)}, node.input_name(6))});
}

// The inputs are a float A, then B with its scale and zero point, and a bias.
Operator decode_dynamic_product(NodeReader& node) {
  Expansion body(node);
  const std::vector<std::string> a = body.add_many("DynamicQuantizeLinear", {node.input_name(0)}, {}, 3);
  return body.finish({scaled_integer_product(body, {a[0], a[1], a[2]},
                                             {node.input_name(1), node.input_name(2), node.input_name(3)},
                                             node.input_name(4))});
}

// The inputs are 0 x, 1 the weights, 2 the bias, 3 and 4 the scales of x and the weights, 5 the mask, 6 and 7
// their zero points, and 8 the past keys and values.
Operator decode_quantized_attention(NodeReader& node) {
  Expansion body(node);
  const std::string projected = scaled_integer_product(
      body, {node.input_name(0), node.input_name(3), node.input_name(6)},
      {node.input_name(1), node.input_name(4), node.input_name(7)}, node.input_name(2));
  return finish_self_attention(node, body, {projected, node.input_name(5), node.input_name(8)});
}

// Its weights are stored transposed, with a scale for each direction or for each of its rows.
Operator decode_dynamic_lstm(NodeReader& node) {
  Expansion body(node);
  const auto weights = [&](std::size_t at, std::size_t scale) {
    const std::string axes = body.constant(
        node.input_tensor(scale).rank() == 2 ? stored_integers({1}, {1}) : stored_integers({2}, {1, 2}));
    const auto real = [&](const std::string& name) {
      return body.add("CastLike", {name, node.input_name(scale)});
    };
    const std::string centered = body.add(
        "Sub", {real(node.input_name(at)), body.add("Unsqueeze", {real(node.input_name(scale + 1)), axes})});
    return body.add("Transpose",
                    {body.add("Mul", {centered, body.add("Unsqueeze", {node.input_name(scale), axes})})},
                    {{"perm", make_attribute(std::vector<std::int64_t>{0, 2, 1})}});
  };
  // Inputs 0 to 7 are those of LSTM. The scale and zero point of the input weights follow at 8, and those of
  // the recurrent weights at 10.
  std::vector<std::string> inputs{node.input_name(0), weights(1, 8), weights(2, 10)};
  for (std::size_t at = 3; at < 8; ++at) inputs.push_back(node.input_name(at));
  return body.finish(
      body.add_many("LSTM", inputs,
                    body.forwarded({"direction", "hidden_size", "activations", "activation_alpha",
                                    "activation_beta", "clip", "input_forget"}),
                    3));
}

Operator decode_packed_product(NodeReader& node) {
  node.ignore({"accuracy_level"});  // It only allows less precision.
  if (node.has_input(4)) node.cannot_compute("its weights are reordered by `g_idx`");
  node.set_arguments({node.input(0), node.input(1), node.input(2), node.input(3), node.input(5)});
  return PackedMatrixProduct{node.integer("K"), node.integer("N"), node.integer("bits", 4),
                             node.integer("block_size")};
}

Operator decode_quantized_gather(NodeReader& node) {
  node.set_type(node.input_type(2));
  return QuantizedGather{node.integer("gather_axis", 0), node.integer("quantize_axis", 1),
                         node.integer("bits", 4), node.integer("block_size", 128)};
}

}  // namespace

Decoders quantization_decoders() {
  return {
      {"QuantizeLinear", decode_quantize},
      {"DequantizeLinear", decode_dequantize},
      {"DynamicQuantizeLinear", decode_dynamic_quantize},
      {"MatMulInteger", decode_integer_product},
      {"ConvInteger", decode_integer_convolution},
      {"QLinearConv", decode_qlinear_convolution},
      {"QLinearMatMul", decode_qlinear_product},
      {"com.microsoft:QuantizeLinear", decode_quantize},
      {"com.microsoft:DequantizeLinear", decode_dequantize},
      {"com.microsoft:QGemm", decode_quantized_gemm},
      {"com.microsoft:QLinearAdd", decode_qlinear_binary},
      {"com.microsoft:QLinearMul", decode_qlinear_binary},
      {"com.microsoft:QLinearAveragePool", decode_qlinear_unary},
      {"com.microsoft:QLinearGlobalAveragePool", decode_qlinear_unary},
      {"com.microsoft:QLinearLeakyRelu", decode_qlinear_unary},
      {"com.microsoft:QLinearReduceMean", decode_qlinear_unary},
      {"com.microsoft:QLinearSigmoid", decode_qlinear_unary},
      {"com.microsoft:QLinearSoftmax", decode_qlinear_softmax},
      {"com.microsoft:QLinearConcat", decode_qlinear_concat},
      {"com.microsoft:QLinearWhere", decode_qlinear_where},
      {"com.microsoft:MatMulIntegerToFloat", decode_integer_product_to_float},
      {"com.microsoft:DynamicQuantizeMatMul", decode_dynamic_product},
      {"com.microsoft:DynamicQuantizeLSTM", decode_dynamic_lstm},
      {"com.microsoft:QAttention", decode_quantized_attention},
      {"com.microsoft:MatMulNBits", decode_packed_product},
      {"com.microsoft:GatherBlockQuantized", decode_quantized_gather},
  };
}

}  // namespace nnemu::source::onnx
