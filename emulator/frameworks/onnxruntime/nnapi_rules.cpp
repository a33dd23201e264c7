// The operators of ONNX Runtime's NNAPI provider. The list and most conditions are from its documentation.
// The rest, and the feature levels, are the limits of the NNAPI operations that the nodes become.

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/frameworks/onnxruntime/nnapi_provider.h"
#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/frameworks/support/rule_table.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/onnx/elementwise.h"
#include "emulator/models/operators/onnx/linear_algebra.h"
#include "emulator/models/operators/onnx/movement.h"
#include "emulator/models/operators/onnx/reduction.h"
#include "emulator/models/operators/onnx/resampling.h"
#include "emulator/models/operators/pooling.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace provider_rules {
namespace {

using namespace conditions;
using enum ElementType;

constexpr std::size_t kMaxRank = 4;

Objection check_tensor(const source::Tensor& tensor) {
  const auto objection = [&](std::string_view what) {
    return fmt::format("tensor {} {}", in_quotes(tensor.name), what);
  };
  if (tensor.is_external) return objection("is stored outside the model file");
  if (tensor.is_constant()) return std::nullopt;
  if (tensor.has_run_time_shape) return objection("has a shape that is not known until the model runs");
  if (tensor.elements() == 0) return objection("is empty");
  if (tensor.rank() <= kMaxRank) return std::nullopt;
  return objection(fmt::format("has rank {}, and the highest supported is {}", tensor.rank(), kMaxRank));
}

// The arguments of a QDQ group's head are its integer weights themselves, which its inputs are not.
Objection check_tensors(const NodeContext& node) {
  for (const std::vector<TensorIndex>* list : {&node.node().arguments, &node.node().outputs}) {
    for (const TensorIndex tensor : *list) {
      if (tensor == source::kOmitted) continue;
      if (Objection objection = check_tensor(node.tensor(tensor))) return objection;
    }
  }
  return std::nullopt;
}

// A constant may also be one that ONNX Runtime has folded, or quantised weights.
Condition constants_at(std::vector<std::size_t> inputs, std::string_view what) {
  return {[=, inputs = std::move(inputs)](const NodeContext& node) -> Objection {
    const auto is_constant = [&](std::size_t at) {
      return !node.has_input(at) || node.input(at).is_constant();
    };
    return std::ranges::all_of(inputs, is_constant) ? Objection() : fmt::format("{} must be constant", what);
  }};
}

bool has_several_scales(const NodeContext& node) { return node.input(1).elements() != 1; }

bool has_unusual_pooling(const NodeContext& node) {
  const auto& pool = node.parameters<source::Pool>();
  return pool.round_up || pool.window.is_dilated() || node.output_index(1) != source::kOmitted;
}

bool has_other_bounds(const NodeContext& node) {
  const OperatorSpellings spellings(node.subgraph(), node.node());
  return !spellings.includes(OperationCode::kRelu6) && !spellings.includes(OperationCode::kRelu1);
}

bool has_unusual_product(const NodeContext& node) {
  const auto& gemm = node.parameters<source::onnx::Gemm>();
  return gemm.alpha != 1 || gemm.beta != 1 || gemm.transpose_a;
}

bool has_run_time_columns(const NodeContext& node) {
  return !node.input(1).is_constant() && !node.parameters<source::onnx::Gemm>().transpose_b &&
         node.node().op.as<source::onnx::Gemm>() != nullptr;
}

bool has_run_time_wide_indices(const NodeContext& node) {
  return !node.input(1).is_constant() && node.input(1).type != kInt32;
}

bool pads_unusually(const NodeContext& node) {
  const source::Tensor* widths = node.subgraph().argument(node.node(), 1);
  const auto numbers = widths != nullptr ? source::known_numbers(*widths) : std::nullopt;
  return node.parameters<source::onnx::PadAxes>().mode != ops::internal::PadMode::kConstant || !numbers ||
         std::ranges::any_of(*numbers, [](double width) { return width < 0; });
}

bool resizes_unusually(const NodeContext& node) {
  const auto& resize = node.parameters<source::onnx::ResizeAxes>();
  return resize.interpolation == ops::internal::Interpolation::kCubic || resize.antialias ||
         resize.coordinates == ops::internal::ResizeCoordinates::kRegion ||
         size_along(node.input(0).shape, 0) != size_along(node.output().shape, 0) ||
         size_along(node.input(0).shape, 1) != size_along(node.output().shape, 1);
}

bool splits_unevenly(const NodeContext& node) {
  return std::ranges::any_of(
      node.node().outputs, [&](TensorIndex part) { return node.tensor(part).shape != node.output().shape; });
}

bool is_training(const NodeContext& node) {
  return node.parameters<source::onnx::BatchNormalization>().is_training;
}

bool has_blocks_innermost(const NodeContext& node) {
  return node.parameters<source::onnx::PixelShuffle>().blocks_are_innermost;
}

std::vector<OperatorRule> rows() {
  const TypeRule floats{{{kFloat32}}};
  const TypeRule bytes{{{kUint8}, {kInt8, 4}}};
  const TypeRule floats_or_bytes{{{kFloat32}, {kUint8}, {kInt8, 4}}};
  const TypeRule numbers{{{kFloat32}, {kInt32, 3}}};
  const auto row = [](std::vector<std::string_view> operators, int level, TypeRule types,
                      std::vector<Condition> also = {}) {
    return OperatorRule{.operators = std::move(operators),
                        .from = level,
                        .types = std::move(types),
                        .conditions = std::move(also)};
  };
  const Condition image = input_rank(0, 4, 4);
  const Condition plain_pooling =
      unless(has_unusual_pooling, "it has ceil_mode, dilation or an output of indices");
  const Condition one_scale = unless(has_several_scales, "it has more than one scale");
  const auto scales_at = [](std::vector<std::size_t> inputs) {
    return constants_at(std::move(inputs), "its scales and zero points");
  };
  return {
      row({"Conv"}, 1, floats_or_bytes, {image, constants_at({1, 2}, "its weights and bias")}),
      row({"Gemm"}, 1, floats_or_bytes,
          {unless(has_unusual_product, "it has alpha, beta or transA"),
           unless(has_run_time_columns, "B is not constant, so transB must be 1")}),
      row({"MatMul"}, 1, floats_or_bytes, {input_rank(0, 2, 4), input_rank(1, 2, 4)}),
      row({"AveragePool", "MaxPool"}, 1, floats_or_bytes, {image, plain_pooling}),
      row({"GlobalAveragePool", "GlobalMaxPool"}, 1, floats_or_bytes, {image}),
      row({"BatchNormalization"}, 1, floats,
          {constants_at({1, 2, 3, 4}, "its statistics"), unless(is_training, "it is in training mode")}),
      row({"LRN"}, 1, floats, {image}),
      row({"Resize"}, 2, floats_or_bytes,
          {image, constants_at({2, 3}, "its scales or sizes"),
           unless(resizes_unusually,
                  "it must resize only the height and width, by nearest or linear interpolation")}),
      row({"DepthToSpace"}, 1, floats_or_bytes,
          {unless(has_blocks_innermost, "its mode is CRD, and must be DCR")}),
      row({"ReduceMean"}, 2, floats_or_bytes, {constants_at({1}, "its axes")}),

      row({"Add", "Mul"}, 1, floats_or_bytes),
      row({"Sub", "Div"}, 2, floats),
      row({"Max", "Min", "Pow", "PRelu", "LeakyRelu", "Abs", "Exp", "Log", "Neg", "Sin", "Sqrt"}, 3, floats),
      row({"Elu"}, 4, floats),
      row({"Floor", "Tanh"}, 1, floats),
      row({"Relu", "Sigmoid", "Softmax"}, 1, floats_or_bytes),
      row({"Clip"}, 1, floats_or_bytes,
          {unless(has_other_bounds, "its bounds must be the constants 0 and 6, or -1 and 1")}),
      row({"Cast"}, 3, numbers, {output_type({kFloat32, kInt32})}),

      row({"Identity", "Flatten", "Concat"}, 1, floats_or_bytes),
      row({"Reshape"}, 1, floats_or_bytes, {constants_at({1}, "its shape")}),
      row({"Squeeze", "Unsqueeze"}, 2, floats_or_bytes, {constants_at({1}, "its axes")}),
      row({"Transpose"}, 2, floats_or_bytes),
      row({"Slice"}, 2, floats_or_bytes, {constants_at({1, 2, 3, 4}, "its ranges")}),
      row({"Split"}, 3, floats_or_bytes,
          {constants_at({1}, "its sizes"), unless(splits_unevenly, "its parts differ in size")}),
      row({"Gather"}, 3, floats_or_bytes,
          {unless(has_run_time_wide_indices, "its indices must be constant or int32")}),
      row({"Pad"}, 2, floats_or_bytes,
          {constants_at({2}, "its value"),
           unless(pads_unusually,
                  "its mode must be constant, and its pads constants that are not negative")}),

      row({"QuantizeLinear"}, 3, floats, {scales_at({1, 2}), one_scale, output_type({kUint8, kInt8})}),
      row({"DequantizeLinear"}, 1, bytes, {scales_at({1, 2}), one_scale, output_type({kFloat32})}),
      row({"QLinearConv"}, 1, bytes,
          {image, constants_at({3, 8}, "its weights and bias"), scales_at({1, 2, 4, 5, 6, 7})}),
      row({"QLinearMatMul", "QLinearAdd"}, 1, bytes, {scales_at({1, 2, 4, 5, 6, 7})}),
      row({"QLinearAveragePool"}, 1, bytes, {image, scales_at({1, 2, 3, 4})}),
      row({"QLinearSigmoid"}, 1, bytes, {scales_at({1, 2, 3, 4})}),
  };
}

bool cannot_be_computed(const NodeContext& node) {
  return !node.node().work.is_known() || node.node().op.as<source::onnx::TimingOnly>() != nullptr;
}

}  // namespace
}  // namespace provider_rules

std::optional<Rejection> check_nnapi_provider_rules(const NodeContext& node, FeatureLevel level) {
  static const RuleTable kTable("the NNAPI provider", provider_rules::rows(),
                                {{provider_rules::check_tensors},
                                 conditions::unless(provider_rules::cannot_be_computed,
                                                    "it has an attribute that nnemu does not know")});
  return kTable.check(node, level);
}

}  // namespace nnemu::frameworks
