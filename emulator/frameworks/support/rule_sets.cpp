#include "emulator/frameworks/support/rule_sets.h"

#include <algorithm>

#include "emulator/base/text.h"
#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/recurrent.h"
#include "emulator/models/operators/slicing.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace gpu {
namespace {

using namespace conditions;
using enum ElementType;

constexpr std::size_t kMaxRank = 4;

bool is_select(const NodeContext& node) { return node.is_builtin("SELECT") || node.is_builtin("SELECT_V2"); }

bool takes_integers_and_booleans(const NodeContext& node) {
  constexpr std::string_view kOperators[] = {"CAST",      "GATHER",      "ONE_HOT", "SELECT",
                                             "SELECT_V2", "LOGICAL_AND", "EQUAL",   "NOT_EQUAL",
                                             "LESS",      "LESS_EQUAL",  "GREATER", "GREATER_EQUAL"};
  const OperatorSpellings spellings(node.subgraph(), node.node());
  return std::ranges::any_of(kOperators, [&](std::string_view name) { return spellings.includes(name); });
}

// Returns true if the delegate gets the tensor as a constant. TFLite folds nothing, and ONNX Runtime does.
bool is_given(const NodeContext& node, const source::Tensor& tensor) {
  return tensor.is_stored() ||
         (tensor.is_constant() && OperatorSpellings(node.subgraph(), node.node()).is_onnx());
}

Objection check_tensor(const NodeContext& node, const source::Tensor& tensor) {
  if (tensor.rank() > kMaxRank) {
    return fmt::format("tensor {} has rank {}, and the highest supported is {}", in_quotes(tensor.name),
                       tensor.rank(), kMaxRank);
  }
  const ElementType type = tensor.type;
  if (is_given(node, tensor) || type == kFloat32 || type == kFloat16 || is_8_bit(type)) return std::nullopt;
  if ((type == kInt32 || type == kBool) && takes_integers_and_booleans(node)) return std::nullopt;
  return fmt::format(
      "tensor {} is {}, and a tensor that is not constant must be float32, float16, int8 or uint8",
      in_quotes(tensor.name), name_of(type));
}

Objection check_tensors(const NodeContext& node) {
  for (std::size_t at = 0; at < node.input_count(); ++at) {
    if (!node.has_input(at)) continue;
    if (Objection objection = check_tensor(node, node.input(at))) return objection;
  }
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    if (Objection objection = check_tensor(node, node.output(at))) return objection;
  }
  return std::nullopt;
}

// Limits the number of inputs that are not constants of the file. The message for too few assumes that
// `lowest` is 1.
Condition run_time_inputs(std::size_t lowest, std::size_t highest) {
  return {[=](const NodeContext& node) -> Objection {
    std::size_t count = 0;
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      if (node.has_input(at) && !node.input(at).is_stored()) ++count;
    }
    if (count < lowest) return "all its inputs are constants";
    if (count <= highest) return std::nullopt;
    return fmt::format("{} of its inputs are not constants, and at most {} may be", count, highest);
  }};
}

// The GPU reads the first axis of every tensor as the batch, so unequal ranks line up only in these cases.
Objection check_broadcast(const NodeContext& node) {
  const bool is_first_longer = node.input(0).rank() > node.input(1).rank();
  const Dimensions& longer = node.input(is_first_longer ? 0 : 1).shape;
  const Dimensions& shorter = node.input(is_first_longer ? 1 : 0).shape;
  if (shorter.size() <= 1 || shorter.size() == longer.size()) return std::nullopt;
  if (longer.front() == 1 && (shorter.size() + 1 == longer.size() || shorter.front() == 1))
    return std::nullopt;
  return fmt::format("it broadcasts between {} and {}, whose ranks differ", to_string(longer),
                     to_string(shorter));
}

bool has_other_lstm_activation(const NodeContext& node) {
  const auto* lstm = node.node().op.as<source::Lstm>();
  return lstm != nullptr && lstm->activation != source::Activation::kTanh;
}

Objection check_beta(const NodeContext& node) {
  const float beta = node.parameters<source::Softmax>().beta;
  return beta == 1 ? Objection() : fmt::format("its beta is {}, and must be 1", beta);
}

// Returns true unless the node's output has exactly one reader, which is a CAST or a select with a float
// output.
bool is_not_read_as_floats(const NodeContext& node) {
  if (node.output_index(0) == source::kOmitted) return true;
  const std::span<const NodeIndex> readers = node.subgraph().uses[node.output_index(0)].readers;
  if (readers.size() != 1) return true;
  const NodeContext reader(node.subgraph(), readers.front());
  return !(reader.is_builtin("CAST") || is_select(reader)) || !is_float(reader.output().type);
}

Objection check_cast(const NodeContext& node) {
  const ElementType from = node.input(0).type;
  const ElementType to = node.output().type;
  const auto is_number = [](ElementType type) { return type == kFloat32 || type == kInt32; };
  if ((from == kBool && is_float(to)) || (is_float(from) && to == kBool) ||
      (is_number(from) && is_number(to))) {
    return std::nullopt;
  }
  return fmt::format(
      "it casts {} to {}, and only casts between float and bool or among float32 and int32 are supported",
      name_of(from), name_of(to));
}

template <class Kind>
Objection check_block(const NodeContext& node) {
  const std::int32_t size = node.parameters<Kind>().block_size;
  return size > 1 ? Objection() : fmt::format("its block size is {}, and must be above 1", size);
}

bool changes_rank(const NodeContext& node) {
  const auto& slice = node.parameters<source::StridedSlice>();
  return slice.shrink_axis_mask != 0 || slice.new_axis_mask != 0 || slice.ellipsis_mask != 0;
}

bool repeats_edge(const NodeContext& node) {
  return node.parameters<source::Pad>().mode == source::Pad::Mode::kSymmetric;
}

std::vector<OperatorRule> rows() {
  // `version` is the highest supported operator version, and `also` lists further conditions.
  const auto row = [](std::vector<std::string_view> operators, std::int32_t version,
                      std::vector<Condition> also = {}) {
    return OperatorRule{
        .operators = std::move(operators), .max_version = version, .conditions = std::move(also)};
  };
  const Condition weighted = run_time_inputs(1, 2);
  const Condition not_constant = run_time_inputs(1, source::kMaxListLength);
  const Condition broadcast{check_broadcast};
  const Condition image_rank = input_rank(0, 3, 4);
  const std::vector<Condition> axes = {constant_input(1, "the axes"), input_type(1, "the axes", {kInt32})};
  return {
      row({"CONV_2D", "DEPTHWISE_CONV_2D"}, 6, {weighted}),
      row({"TRANSPOSE_CONV"}, 3, {weighted}),
      row({"FULLY_CONNECTED"}, 9, {weighted}),
      row({"BATCH_MATMUL"}, kAnyVersion, {weighted}),
      row({"LSTM"}, 4, {unless(has_other_lstm_activation, "its activation is not tanh")}),

      row({"ADD"}, 2, {broadcast}),
      row({"MUL"}, 3, {broadcast}),
      row({"ADD_N"}, 2, {input_count(2)}),
      row({"SUB", "DIV", "POW", "MAXIMUM", "MINIMUM", "FLOOR_DIV", "FLOOR_MOD", "SQUARED_DIFFERENCE"}, 2,
          {not_constant}),
      row({"ABS", "NEG", "SIGN", "FLOOR", "EXP", "LOG", "SIN", "COS", "SQRT", "RSQRT", "SQUARE", "ELU",
           "GELU", "LOGISTIC", "TANH"},
          2, {not_constant}),

      row({"RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LEAKY_RELU"}, 2),
      row({"PRELU"}, 1),
      row({"HARD_SWISH"}, kAnyVersion),
      row({"SOFTMAX"}, 2, {{check_beta}}),

      row({"EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"}, 2,
          {unless(is_not_read_as_floats, "its only reader must be a CAST or a select that gives floats")}),
      row({"LOGICAL_AND"}, 2),
      row({"SELECT", "SELECT_V2"}, 1),
      row({"CAST"}, kAnyVersion, {{check_cast}}),

      row({"AVERAGE_POOL_2D", "MAX_POOL_2D"}, 2),
      row({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"}, 3, {constant_input(1, "the size")}),
      row({"SPACE_TO_DEPTH"}, 2, {{check_block<source::SpaceToDepth>}}),
      row({"DEPTH_TO_SPACE"}, kAnyVersion, {{check_block<source::DepthToSpace>}}),

      row({"MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"}, kAnyVersion, axes),
      row({"CUMSUM"}, 1, axes),

      row({"RESHAPE"}, 1, {constant_input(1, "the shape")}),
      row({"TRANSPOSE"}, 4, {constant_input(1, "the permutation")}),
      row({"CONCATENATION"}, 2),
      row({"PACK", "UNPACK", "SPLIT", "SPLIT_V", "TILE"}, kAnyVersion),
      row({"SLICE"}, 2, {image_rank}),
      row({"STRIDED_SLICE"}, 4,
          {image_rank, unless(changes_rank, "it has a shrink-axis, new-axis or ellipsis mask")}),
      row({"PAD", "PADV2"}, 2, {image_rank}),
      row({"MIRROR_PAD"}, 2,
          {image_rank, unless(repeats_edge, "its mode is SYMMETRIC, and must be REFLECT")}),
      row({"GATHER"}, 1, {input_type(1, "the indices", {kInt32}), input_rank(1, 1, 1)}),
      row({"ONE_HOT"}, 1, {constant_input(1, "the depth")}),

      row({"QUANTIZE"}, 2),
      row({"DEQUANTIZE"}, 3, {input_type(0, "the input", {kFloat16, kInt8, kUint8})}),
      row({"DENSIFY"}, 1),

      {.operators = {"Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D", "Resampler"},
       .is_custom = true},
  };
}

}  // namespace
}  // namespace gpu

std::span<const RuleSet> rule_sets() {
  static const RuleSet kSets[] = {
      {.name = "tflite-gpu",
       .table = RuleTable("TFLite's GPU delegate", gpu::rows(), {{gpu::check_tensors}}),
       .default_max_partitions = 1,
       .reads_float16_weights = true},
  };
  return kSets;
}

const RuleSet* find_rule_set(std::string_view name) {
  const std::span<const RuleSet> sets = rule_sets();
  const auto found =
      std::ranges::find_if(sets, [&](const RuleSet& set) { return equal_ignoring_case(set.name, name); });
  return found == sets.end() ? nullptr : &*found;
}

}  // namespace nnemu::frameworks
