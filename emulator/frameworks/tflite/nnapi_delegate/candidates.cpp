#include "emulator/frameworks/tflite/nnapi_delegate/candidates.h"

#include <algorithm>
#include <vector>

#include "emulator/frameworks/support/rule_table.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/recurrent.h"
#include "emulator/models/operators/slicing.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace candidates {
namespace {

using namespace conditions;
using enum ElementType;
using Node = NodeContext;

template <class Kind>
bool has_activation(const Node& node) {
  return node.parameters<Kind>().activation != source::Activation::kNone;
}

bool is_dilated(const Node& node) {
  const source::Window& window = node.parameters<source::Convolution>().window;
  return window.dilation(0) != 1 || window.dilation(1) != 1;
}

bool is_grouped(const Node& node) {
  return size_along(node.input(0).shape, 3) != size_along(node.input(1).shape, 3);
}
bool has_channel_scales(const Node& node) { return node.input(1).quantization.is_per_channel(); }
bool has_hybrid_weights(const Node& node) { return node.is_hybrid(1); }
// Input 4 of a full LSTM holds the weights from the input to the output gate. It is never optional, so it
// stands for the weights of all gates.
bool has_hybrid_gates(const Node& node) { return node.is_hybrid(4); }
bool has_int16_output(const Node& node) { return node.output().type == kInt16; }
bool keeps_dimensions(const Node& node) { return node.parameters<source::FullyConnected>().keep_dimensions; }

Objection check_scale_product(const Node& node) {
  if (node.input(0).type != kUint8) return std::nullopt;
  const float product = node.input(0).quantization.scale() * node.input(1).quantization.scale();
  const float output = node.output().quantization.scale();
  if (product < output) return std::nullopt;
  return fmt::format("the input's scale times the weights' scale is {}, which is not below the output's {}",
                     product, output);
}

Objection check_matrix_inputs(const Node& node) {
  const source::Tensor& a = node.input(0);
  const source::Tensor& b = node.input(1);
  if (a.type != b.type)
    return fmt::format("its inputs are {} and {}, and must have one type", name_of(a.type), name_of(b.type));
  if (a.rank() == b.rank() &&
      (a.rank() < 2 || std::equal(a.shape.begin(), a.shape.end() - 2, b.shape.begin()))) {
    return std::nullopt;
  }
  return fmt::format("its inputs have shapes {} and {}, and must have equal batch dimensions",
                     to_string(a.shape), to_string(b.shape));
}

bool activates_int32(const Node& node) {
  return node.input(0).type == kInt32 && has_activation<source::Binary>(node);
}

bool has_run_time_scalar(const Node& node) {
  const auto is_one = [&](std::size_t at) {
    return node.input(at).rank() == 0 && !node.input(at).is_stored();
  };
  return is_one(0) || is_one(1);
}

Objection check_condition_shape(const Node& node) {
  if (node.input(0).shape == node.input(1).shape) return std::nullopt;
  return fmt::format("its condition has shape {}, and must have the values' shape {}",
                     to_string(node.input(0).shape), to_string(node.input(1).shape));
}

bool has_odd_rank(const Node& node) { return node.input(0).rank() != 2 && node.input(0).rank() != 4; }

bool shifts_samples(const Node& node) {
  const auto& resize = node.parameters<source::Resize>();
  return resize.align_corners || resize.half_pixel_centers;
}

bool is_not_square(const Node& node) {
  return size_along(node.output().shape, 1) != size_along(node.output().shape, 2);
}

bool has_crops(const Node& node) { return known_numbers(node.input(2)) != std::vector<double>(4, 0.0); }

bool has_run_time_int64_axis(const Node& node) {
  return node.input(1).type == kInt64 && !node.input(1).is_stored();
}

bool reshapes_to_scalar_by_option(const Node& node) {
  const source::Integers& shape = node.parameters<source::Reshape>().new_shape;
  return node.input_count() < 2 && (shape.empty() || shape == source::Integers{0});
}

bool lists_no_axes(const Node& node) { return node.parameters<source::Squeeze>().axes.empty(); }

bool rescales_uint8_inputs(const Node& node) {
  const source::Quantization& first = node.input(0).quantization;
  return node.input(0).type == kUint8 && std::ranges::any_of(node.node().inputs, [&](TensorIndex tensor) {
           const source::Quantization& other = node.tensor(tensor).quantization;
           return other.scale() != first.scale() || other.zero_point() != first.zero_point();
         });
}

bool is_empty(const source::Tensor& tensor) { return std::ranges::count(tensor.shape, 0U) != 0; }
bool has_empty_input(const Node& node) { return is_empty(node.input(0)); }
bool has_empty_output(const Node& node) {
  return std::ranges::any_of(node.node().outputs,
                             [&](TensorIndex tensor) { return is_empty(node.tensor(tensor)); });
}

bool is_last_axis(std::int32_t axis, const source::Tensor& tensor) {
  return axis == -1 || axis + 1 == std::ssize(tensor.shape);
}
bool packs_last_axis(const Node& node) {
  return is_last_axis(node.parameters<source::Pack>().axis, node.output());
}
bool unpacks_last_axis(const Node& node) {
  return is_last_axis(node.parameters<source::Unpack>().axis, node.input(0));
}

bool has_padding_value(const Node& node) { return node.has_input(2); }

bool lacks_scale(const Node& node) {
  return !(node.output().quantization.scale() > 0) ||
         (is_8_bit(node.input(0).type) && !(node.input(0).quantization.scale() > 0));
}

bool has_asymmetric_int8(const Node& node) {
  return node.input(0).type == kInt8 && node.input(0).quantization.zero_point() != 0;
}

bool is_sparse_projection(const Node& node) { return !node.parameters<source::LshProjection>().is_dense; }
bool is_weighted_sparse_projection(const Node& node) {
  return is_sparse_projection(node) && node.has_input(2);
}

bool is_basic_lstm(const Node& node) { return node.input_count() == 5; }
bool has_layer_norm_inputs(const Node& node) { return node.input_count() == 24; }

template <ElementType kType>
bool has_gates_of(const Node& node) {
  return !is_basic_lstm(node) && node.input(4).type == kType;
}

bool has_other_gates(const Node& node) {
  return !is_basic_lstm(node) && node.input(4).type != kFloat32 && !is_8_bit(node.input(4).type);
}

// The five-input LSTM takes x, the output state, the weights, the biases and the cell state, in that order.
Objection check_basic_lstm(const Node& node) {
  if (!is_basic_lstm(node)) return std::nullopt;
  if (node.input(2).type != kUint8 || !node.input(2).is_stored() || !node.input(3).is_stored()) {
    return "the five-input form needs constant uint8 weights and a constant bias";
  }
  const auto is_quantized = [](const source::Tensor& tensor, float scale, std::int64_t zero_point) {
    return tensor.quantization.scale() == scale && tensor.quantization.zero_point() == zero_point;
  };
  if (is_quantized(node.input(0), 0x1p-7F, 128) && is_quantized(node.output(), 0x1p-7F, 128) &&
      is_quantized(node.input(4), 0x1p-11F, 0)) {
    return std::nullopt;
  }
  return "the five-input form needs scale 1/128 and zero point 128 for its input and output, and scale "
         "1/2048 for its cell";
}

Objection check_quantized_window(const Node& node) {
  constexpr std::int64_t kLargest = 256;
  std::int64_t elements = 1;
  for (const std::int32_t size : node.parameters<source::Pool>().size) elements *= size;
  if (!is_8_bit(node.input(0).type) || elements <= kLargest) return std::nullopt;
  return fmt::format("its window has {} elements, and at most {} are supported with nnapi-reference",
                     elements, kLargest);
}

// These are short names for the table's type column. An entry with a number, such as {kUint8, 3}, allows the
// type only from that feature level.
constexpr TypeRule::Entry kF{kFloat32};
constexpr TypeRule::Entry kH{kFloat16};
constexpr TypeRule::Entry kU{kUint8};
constexpr TypeRule::Entry kI{kInt8};
constexpr TypeRule::Entry kN{kInt32};
constexpr TypeRule::Entry kB{kBool};

std::vector<OperatorRule> rows() {
  const TypeRule any_type;
  const TypeRule floats{{kF}};
  const TypeRule reals{{kF, kU, kI}};
  const TypeRule numbers{{kF, kU, kI, kN}};
  const TypeRule numbers_and_float16{{kF, kU, kI, kN, kH}};
  const TypeRule quantized_from_3{{kF, {kUint8, 3}, {kInt8, 3}}};
  const TypeRule weighted{.allowed = {kF, kU}, .any_from = 3};

  const Condition first_rank = input_rank(0, 0, 4);
  const Condition second_rank = input_rank(1, 0, 4);
  const Condition no_scalar_output = output_rank(1, source::kMaxRank);
  const Condition no_dilation = below_level(3, unless(is_dilated, "it is dilated"));
  const Condition no_hybrid_weights =
      below_level(3, unless(has_hybrid_weights, "it has 8-bit weights and a float32 input"));
  const Condition no_hybrid_gates = unless(has_hybrid_gates, "it has 8-bit weights and a float32 input");
  const Condition scale_product = below_level(3, {check_scale_product});
  const Condition plain_samples =
      below_level(4, unless(shifts_samples, "it sets align_corners or half_pixel_centers"));
  const Condition no_empty_input = unless(has_empty_input, "its input is empty");
  const std::vector<Condition> arithmetic = {first_rank, second_rank,
                                             unless(activates_int32, "it has a fused activation on int32")};
  const std::vector<Condition> simple_cell = {input_count(5), input_type(1, "the weights", {kFloat32})};
  constexpr std::string_view kActivated = "it has a fused activation";

  // The columns are the operators, the feature level, the highest version, the types and the conditions.
  return {
      {{"CONV_2D"},
       1,
       5,
       weighted,
       {input_count(3), no_dilation, below_level(3, unless(is_grouped, "it has groups")), no_hybrid_weights,
        below_level(3, unless(has_channel_scales, "its weights have a scale for each channel")),
        scale_product}},
      {{"DEPTHWISE_CONV_2D"}, 1, 3, weighted, {no_dilation, scale_product}},
      {{"FULLY_CONNECTED"},
       1,
       5,
       weighted,
       {unless(has_int16_output, "its output is int16"),
        below_level(4, unless(keeps_dimensions, "it sets keep_num_dims")), no_hybrid_weights, scale_product}},
      {{"TRANSPOSE_CONV"},
       3,
       4,
       any_type,
       {constant_input(0, "the output shape"), constant_input(1, "the weights")}},
      {{"BATCH_MATMUL"}, 6, 2, {{kF, kI, kN}}, {input_rank(0, 2, 4), {check_matrix_inputs}}},

      {{"ADD"}, 1, 2, {{kF, kU, kI, {kInt32, 4}}}, arithmetic},
      {{"MUL"}, 1, 3, {{kF, kU, kI, {kInt32, 4}}}, arithmetic},
      {{"SUB"}, 2, 3, {{kF, {kUint8, 3}, {kInt8, 3}, {kInt32, 4}}}, arithmetic},
      {{"DIV"}, 2, 1, floats, {first_rank, second_rank}},
      {{"SQUARED_DIFFERENCE"}, 2, 2, {{kF, {kUint8, 3}, {kInt8, 4}, {kInt32, 4}}}, {first_rank, second_rank}},
      {{"MAXIMUM", "MINIMUM"},
       3,
       3,
       numbers,
       {unless(has_run_time_scalar, "an input of rank 0 is not a constant")}},
      {{"ABS", "EXP", "LOG", "POW", "SQRT", "SIN", "COS", "LOG_SOFTMAX"}, 3, 1, floats},
      {{"RSQRT"}, 3, 2, {{kF, {kUint8, 7}, {kInt8, 7}}}},
      {{"NEG"}, 3, 2, {{kF, kN}}},
      {{"FLOOR", "LOCAL_RESPONSE_NORMALIZATION"}, 1, 1, any_type},
      {{"EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"},
       3,
       2,
       {{kF, kU, kI, kN, kB}}},
      {{"LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT"}, 3, 1, {.allowed = {kB}}},
      {{"SELECT"}, 3, 2, {.allowed = numbers.allowed, .input = 1}, {{check_condition_shape}}},

      {{"RELU", "RELU6", "RELU_N1_TO_1", "LOGISTIC"}, 1, 2, reals},
      {{"TANH"}, 1, 2, quantized_from_3},
      {{"PRELU", "LEAKY_RELU"}, 3, 1, reals},
      {{"ELU"}, 4, 1, floats},
      {{"HARD_SWISH"}, 1, kAnyVersion, reals},
      {{"SOFTMAX"},
       1,
       2,
       reals,
       {output_type({kFloat32, kUint8, kInt8}), first_rank,
        below_level(3, unless(has_odd_rank, "its rank is not 2 or 4"))}},
      {{"L2_NORMALIZATION"},
       1,
       2,
       {.allowed = {kF}, .any_from = 3},
       {unless(has_activation<source::L2Normalization>, kActivated), below_level(3, input_rank(0, 4, 4))}},

      {{"AVERAGE_POOL_2D", "MAX_POOL_2D"}, 1, 2, reals},
      {{"L2_POOL_2D"}, 1, 1, floats, {below_level(3, unless(has_activation<source::Pool>, kActivated))}},
      {{"RESIZE_BILINEAR"},
       1,
       3,
       quantized_from_3,
       {input_rank(0, 4, 4), constant_input(1, "the size"), plain_samples,
        below_level(3, unless(is_not_square, "its output is not square"))}},
      {{"RESIZE_NEAREST_NEIGHBOR"}, 3, 3, reals, {constant_input(1, "the size"), plain_samples}},
      {{"SPACE_TO_DEPTH"}, 1, 2, reals},
      {{"DEPTH_TO_SPACE"}, 1, kAnyVersion, reals},
      {{"SPACE_TO_BATCH_ND"}, 2, 2, any_type},
      {{"BATCH_TO_SPACE_ND"}, 2, 2, any_type, {unless(has_crops, "it must have four crops, all 0")}},

      {{"MEAN"}, 2, 2, quantized_from_3, {first_rank, no_scalar_output}},
      {{"SUM", "REDUCE_PROD"}, 3, 1, floats, {no_scalar_output}},
      {{"REDUCE_ANY"}, 3, 2, any_type, {no_scalar_output}},
      {{"REDUCE_MAX", "REDUCE_MIN"}, 3, 2, reals, {input_rank(0, 1, source::kMaxRank)}},
      {{"ARG_MAX", "ARG_MIN"},
       3,
       2,
       numbers_and_float16,
       {output_type({kInt32}), input_type(1, "the axis", {kInt32, kInt64}),
        unless(has_run_time_int64_axis, "its axis is int64 and is not a constant")}},
      {{"TOPK_V2"}, 3, 2, numbers, {constant_input(1, "k"), input_type(1, "k", {kInt32})}},

      {{"RESHAPE"},
       1,
       1,
       {{kF, kU, kI, {kInt32, 6}}},
       {first_rank, output_rank(0, 4), constant_input(1, "the shape"),
        unless(reshapes_to_scalar_by_option, "it has no shape input, and its options give no dimensions")}},
      {{"SQUEEZE"}, 2, 1, any_type, {below_level(3, unless(lists_no_axes, "it lists no dimensions"))}},
      {{"EXPAND_DIMS"},
       3,
       1,
       numbers_and_float16,
       {constant_input(1, "the axis"), input_type(1, "the axis", {kInt32})}},
      {{"TRANSPOSE"}, 2, 2, any_type, {constant_input(1, "the permutation")}},
      {{"CONCATENATION"},
       1,
       2,
       {{kF, kU, kI, kH}},
       {first_rank, unless(has_activation<source::Concatenate>, kActivated),
        below_level(3, unless(rescales_uint8_inputs, "its inputs differ in scale or zero point"))}},
      {{"SPLIT"},
       3,
       3,
       {.allowed = {kF, kU, kN, {kInt8, 4}}, .input = 1},
       {constant_input(0, "the axis"), input_type(0, "the axis", {kInt32})}},
      {{"SPLIT_V"},
       4,
       2,
       numbers,
       {constant_input(1, "the sizes"), input_type(1, "the sizes", {kInt32}), constant_input(2, "the axis"),
        input_type(2, "the axis", {kInt32}), unless(has_empty_output, "one of its parts is empty")}},
      {{"PACK"},
       4,
       2,
       {{kF, kI, {kUint8, 6}, {kInt32, 6}}},
       {below_level(6, unless(packs_last_axis, "the new axis is the last"))}},
      {{"UNPACK"}, 4, 2, reals, {input_rank(0, 2, 4), unless(unpacks_last_axis, "it unpacks the last axis")}},
      {{"SLICE"},
       3,
       2,
       numbers,
       {input_type(1, "the starts", {kInt32}), input_type(2, "the sizes", {kInt32})}},
      {{"STRIDED_SLICE"}, 2, 2, reals},
      {{"GATHER"},
       3,
       2,
       numbers_and_float16,
       {input_type(1, "the indices", {kInt32}), input_rank(1, 1, source::kMaxRank)}},
      {{"TILE"}, 3, 1, numbers, {input_type(1, "the multiples", {kInt32})}},
      {{"PAD", "PADV2"},
       2,
       2,
       quantized_from_3,
       {no_empty_input, below_level(3, unless(has_padding_value, "it has a padding value"))}},
      {{"MIRROR_PAD"}, 7, 2, numbers, {no_empty_input}},
      {{"REVERSE_V2"}, 7, 3, numbers},
      {{"FILL"},
       4,
       1,
       {{kN, {kInt64}}},
       {constant_input(0, "the shape"), no_scalar_output,
        input_type(1, "the value", {kFloat32, kInt32, kInt64})}},

      {{"CAST"},
       3,
       1,
       {{kF, kU, kN, {kInt8, 4}}},
       {output_type({kFloat32, kUint8, kInt32, kInt8}),
        below_level(4, output_type({kFloat32, kUint8, kInt32}))}},
      {{"QUANTIZE"},
       3,
       2,
       reals,
       {output_type({kUint8, kInt8}), below_level(4, output_type({kUint8})),
        unless(lacks_scale, "a scale is not above 0")}},
      {{"DEQUANTIZE"},
       1,
       2,
       {{kU, {kInt8, 3}}},
       {below_level(4, unless(has_asymmetric_int8, "its int8 zero point is not 0"))}},

      {{"EMBEDDING_LOOKUP"}, 1, 1, any_type, {input_type(1, "the values", {kFloat32})}},
      {{"HASHTABLE_LOOKUP"}, 1, 1, any_type, {input_type(2, "the values", {kFloat32})}},
      {{"LSH_PROJECTION"},
       1,
       1,
       any_type,
       {unless(is_weighted_sparse_projection, "it is sparse and has weights"),
        below_level(3, unless(is_sparse_projection, "it is sparse"))}},

      {{"RNN"}, 1, 1, any_type, simple_cell},
      {{"SVDF"}, 2, 1, any_type, simple_cell},
      {{"LSTM"},
       2,
       3,
       any_type,
       {unless(has_other_gates, "its weights are not float32, uint8 or int8"),
        {check_basic_lstm},
        below_level(3, unless(is_basic_lstm, "it has the five-input form")),
        below_level(3, unless(has_layer_norm_inputs, "it has 24 inputs")),
        below_level(3, unless(has_gates_of<kUint8>, "its weights are uint8")),
        below_level(4, unless(has_gates_of<kInt8>, "its weights are int8"))}},
      {{"UNIDIRECTIONAL_SEQUENCE_LSTM"}, 3, 2, any_type, {no_hybrid_gates}},
      {{"BIDIRECTIONAL_SEQUENCE_LSTM"}, 3, 1, any_type, {no_hybrid_gates}},
      {{"UNIDIRECTIONAL_SEQUENCE_RNN"},
       3,
       1,
       any_type,
       {unless(has_hybrid_weights, "it has 8-bit weights and a float32 input")}},
  };
}

// These rules also apply whenever nnapi-reference may be used.
std::vector<OperatorRule> nnapi_cpu_rows() {
  return {{.operators = {"MUL"}, .max_version = 2},
          {.operators = {"AVERAGE_POOL_2D"}, .conditions = {{check_quantized_window}}}};
}

}  // namespace
}  // namespace candidates

std::optional<Rejection> check_candidate(const NodeContext& node, FeatureLevel level,
                                         bool may_use_nnapi_cpu) {
  constexpr std::string_view kOwner = "TFLite's NNAPI delegate";
  static const RuleTable kRules(kOwner, candidates::rows());
  static const RuleTable kNnapiCpuRules(kOwner, candidates::nnapi_cpu_rows());
  static const RuleTable kSparseRules(kOwner, {{.operators = {"DENSIFY", "DEQUANTIZE"}, .from = 4}});

  if (unpacks_sparse_weights(node)) return kSparseRules.check(node, level);
  if (auto rejection = kRules.check(node, level)) return rejection;
  if (may_use_nnapi_cpu && kNnapiCpuRules.has_row_for(node.node())) return kNnapiCpuRules.check(node, level);
  return std::nullopt;
}

bool unpacks_sparse_weights(const NodeContext& node) {
  const source::Tensor& input = node.input(0);
  if (node.is_builtin("DENSIFY")) return input.is_stored();
  return node.is_builtin("DEQUANTIZE") && input.type == ElementType::kFloat16 && !input.is_stored();
}

}  // namespace nnemu::frameworks
