// Most nodes already lower to the NNAPI operation that the provider would use. This file has the others, and
// marks the operations that a phone would not run.

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/frameworks/onnxruntime/nnapi_provider.h"
#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/movement.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/onnx/math.h"
#include "emulator/models/operators/onnx/reduction.h"
#include "emulator/models/operators/onnx/resampling.h"
#include "emulator/models/operators/window.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::frameworks {
namespace translations {
namespace {

using source::Emitter;
using source::Integers;
using source::Layout;
using source::Lowering;
using source::Value;
using source::Values;
using enum OperationCode;

// Each returns false, or throws Unsupported, if NNAPI's operation would give other values than the node. The
// node is then lowered as usual, so that it runs on nnapi-reference.
using Translation = bool (*)(const source::Operator& op, const Lowering& node, Emitter& emitter);

struct Translated {
  source::Operator original;
  Translation translation = nullptr;

  void infer(source::Inference& node) const { original.infer(node); }
  void lower(const Lowering& node, Emitter& emitter) const {
    if (!emitter.prefers_nnapi() || !translation(original, node, emitter)) original.lower(node, emitter);
  }
};

OperandType encoding_of(const Lowering& node, OperandCode code) {
  return {code, {}, static_cast<float>(node.number(1)), node.has_input(2) ? node.integer(2) : 0};
}

bool quantize(const source::Operator& /*op*/, const Lowering& node, Emitter& emitter) {
  node.set_copied(convert(emitter, node.input(0), encoding_of(node, node.output_type().code)));
  return true;
}

bool dequantize(const source::Operator& /*op*/, const Lowering& node, Emitter& emitter) {
  const Value x = node.input(0);
  if (!x.is_quant8() || node.elements(1) != 1) return false;
  node.set(real(emitter, relabel(emitter, x, encoding_of(node, x.code()))));
  if (node.has_output(1)) node.set_copied(x, 1);
  return true;
}

bool clip(const source::Operator& /*op*/, const Lowering& node, Emitter& emitter) {
  node.set(unary(emitter, node.number(1) == 0 ? kRelu6 : kRelu1, node.input(0)));
  return true;
}

bool normalize_batch(const source::Operator& op, const Lowering& node, Emitter& emitter) {
  const Value x = node.input(0);
  const std::uint32_t channels = x.dimension(1);
  std::vector<double> factors = node.numbers(1);
  std::vector<double> offsets = node.numbers(2);
  const std::vector<double> means = node.numbers(3);
  const std::vector<double> variances = node.numbers(4);
  for (const auto* list : {&std::as_const(factors), &std::as_const(offsets), &means, &variances}) {
    if (list->size() != channels) return false;
  }
  for (std::size_t at = 0; at < channels; ++at) {
    factors[at] /= std::sqrt(variances[at] + op.as<source::onnx::BatchNormalization>()->epsilon);
    offsets[at] -= means[at] * factors[at];
  }
  const OperandType type{source::kF32, source::onnx::along(1, x.rank(), channels)};
  node.set(binary(emitter, kAdd, binary(emitter, kMul, x, source::constant_of(type, factors)),
                  source::constant_of(type, offsets)));
  return true;
}

bool flattened_softmax(const source::Operator& op, const Lowering& node, Emitter& emitter) {
  const auto* softmax = op.as<source::onnx::FlattenedSoftmax>();
  if (softmax == nullptr) return false;
  const Value x = node.input(0);
  const std::size_t axis = source::axis_in(x.rank(), softmax->axis);
  const Value rows = x.as({source::extent(x.shape(), 0, axis), source::extent(x.shape(), axis, x.rank())});
  node.set(emitter.emit(kSoftmax, {real(emitter, rows), 1.0}));
  return true;
}

bool mean(const source::Operator& op, const Lowering& node, Emitter& emitter) {
  const std::size_t rank = node.rank(0);
  const bool lists_axes = node.has_input(1) && node.elements(1) > 0;
  if (!lists_axes && !op.as<source::onnx::ReduceAxes>()->empty_means_all) return false;
  Integers axes = lists_axes ? node.integers(1) : source::onnx::axes_from(0, rank);
  node.set(emitter.emit(kMean, {real(emitter, node.input(0)), std::move(axes), 1}));
  return true;
}

bool pad(const source::Operator& /*op*/, const Lowering& node, Emitter& emitter) {
  const Value x = node.input(0);
  const Integers widths = node.integers(1);
  const std::vector<std::size_t> axes = source::onnx::listed_axes(node, 3, x.rank(), x.rank());
  Integers pairs(2 * x.rank());
  for (std::size_t at = 0; at < axes.size(); ++at) {
    pairs[2 * axes[at]] = widths[at];
    pairs[2 * axes[at] + 1] = widths[axes.size() + at];
  }
  const bool has_value = node.has_input(2) && node.elements(2) == 1 && node.number(2) != 0;
  if (has_value && x.code() != source::kF32) return false;
  node.set(source::pad(emitter, x, pairs, has_value ? node.optional_input(2) : std::nullopt));
  return true;
}

// NNAPI takes only int32 indices that are not negative, so the provider converts constant ones.
bool gather(const source::Operator& op, const Lowering& node, Emitter& emitter) {
  const Value x = node.input(0);
  const Value given = node.input(1);
  if (!given.constant) return false;
  const std::size_t axis = source::axis_in(x.rank(), op.as<source::Gather>()->axis);
  Integers indices = given.integers();
  for (auto& index : indices) {
    if (index < 0) index += static_cast<std::int32_t>(x.dimension(axis));
  }
  node.set_copied(
      source::gather(emitter, x, axis, source::integers_constant(given.shape(), std::move(indices))));
  return true;
}

bool depth_to_space(const source::Operator& /*op*/, const Lowering& node, Emitter& emitter) {
  const auto block = static_cast<std::int32_t>(node.output_shape()[2] / node.dimension(0, 2));
  const Value x = to_channels_last(emitter, node.input(0), Layout::kChannelsFirst);
  node.set_copied(
      from_channels_last(emitter, emitter.emit(kDepthToSpace, {x, block}), Layout::kChannelsFirst));
  return true;
}

// NNAPI takes only the output's size, so a scale must give a whole number of pixels.
bool has_whole_sizes(const Lowering& node) {
  if (node.has_input(3) && node.elements(3) > 0) return true;
  const std::vector<double> scales = node.numbers(2);
  const auto is_whole = [&](std::size_t axis) {
    return scales[axis] * node.dimension(0, static_cast<std::int64_t>(axis)) == node.output_shape()[axis];
  };
  return scales.size() == 4 && is_whole(2) && is_whole(3);
}

bool resize(const source::Operator& op, const Lowering& node, Emitter& emitter) {
  using ops::internal::NearestRounding;
  using enum ops::internal::ResizeCoordinates;
  const auto& parameters = *op.as<source::onnx::ResizeAxes>();
  const Dimensions& in = node.shape(0);
  const Dimensions& out = node.output_shape();
  const bool is_nearest = parameters.interpolation == ops::internal::Interpolation::kNearest;
  const bool aligns_corners = parameters.coordinates == kAlignCorners;
  const bool has_half_pixels = parameters.coordinates == kHalfPixel ||
                               (parameters.coordinates == kHalfPixelOrZero && out[2] > 1 && out[3] > 1);
  if (!has_whole_sizes(node) ||
      (!aligns_corners && !has_half_pixels && parameters.coordinates != kAsymmetric))
    return false;
  if (is_nearest) {
    // When every pixel is repeated a whole number of times, no half-pixel position lies midway between two
    // pixels.
    const bool repeats_pixels = out[2] % in[2] == 0 && out[3] % in[3] == 0;
    const bool rounds_to_nearest =
        parameters.rounding == NearestRounding::kHalfUp || parameters.rounding == NearestRounding::kHalfDown;
    const bool rounds_down = parameters.rounding == NearestRounding::kFloor ||
                             (parameters.rounding == NearestRounding::kCeilIfShrinking && repeats_pixels);
    const bool matches =
        has_half_pixels ? rounds_to_nearest && repeats_pixels : !aligns_corners && rounds_down;
    if (!matches) return false;
  }
  Emitter::Arguments arguments{to_channels_last(emitter, node.input(0), Layout::kChannelsFirst),
                               static_cast<std::int32_t>(out[3]), static_cast<std::int32_t>(out[2]),
                               /*use_nchw=*/false};
  // The last two parameters need feature level 4, so they are left out where they change nothing.
  if (!is_nearest && (aligns_corners || has_half_pixels))
    arguments.insert(arguments.end(), {aligns_corners, has_half_pixels});
  const Value result = emitter.emit(is_nearest ? kResizeNearestNeighbor : kResizeBilinear, arguments);
  node.set(from_channels_last(emitter, result, Layout::kChannelsFirst));
  return true;
}

Translation translation_for(const source::Node& node) {
  static const std::map<std::string_view, Translation> kTranslations{{"BatchNormalization", normalize_batch},
                                                                     {"Clip", clip},
                                                                     {"DepthToSpace", depth_to_space},
                                                                     {"DequantizeLinear", dequantize},
                                                                     {"Gather", gather},
                                                                     {"Pad", pad},
                                                                     {"QuantizeLinear", quantize},
                                                                     {"ReduceMean", mean},
                                                                     {"Resize", resize},
                                                                     {"Softmax", flattened_softmax}};
  const auto found = kTranslations.find(node.operator_name);
  return node.runs() && !node.op.has_side_effects() && found != kTranslations.end() ? found->second : nullptr;
}

// NNAPI's convolutions, pools and arithmetic apply a Relu or a Clip themselves.
bool is_fused_activation(const source::Subgraph& subgraph, const source::Node& node,
                         const std::set<NodeIndex>& partition) {
  static const std::set<std::string_view> kWithActivation{
      "Add",  "AveragePool",       "BatchNormalization", "Conv",    "Div",
      "Gemm", "GlobalAveragePool", "GlobalMaxPool",      "MaxPool", "Mul",
      "Sub"};
  if (node.operator_name != "Relu" && node.operator_name != "Clip") return false;
  const source::TensorUses& uses = subgraph.uses[node.arguments.front()];
  if (!uses.writer || !partition.contains(*uses.writer) || uses.readers.size() != 1 || uses.is_output)
    return false;
  const source::Node& writer = subgraph.nodes[*uses.writer];
  return kWithActivation.contains((writer.runs() ? writer : subgraph.nodes[writer.head]).operator_name);
}

// Returns true for an operation that only changes a layout, a shape or a scale's label, unless that is its
// node's job.
bool only_rearranges(const Operation& operation, const source::Subgraph& subgraph, const source::Node& node) {
  const bool rearranges = operation.code == kTranspose || operation.code == kReshape ||
                          operation.code == kCast || operation.code == ops::internal::kBitcast;
  return rearranges && !OperatorSpellings(subgraph, node).includes(operation.code);
}

}  // namespace
}  // namespace translations

NnapiTranslator::NnapiTranslator(const source::Graph& graph) {
  const auto copy = std::make_shared<source::Graph>(graph);
  for (source::Node& node : copy->subgraphs[copy->entry].nodes) {
    if (const translations::Translation translation = translations::translation_for(node))
      node.op = translations::Translated{node.op, translation};
  }
  graph_ = copy;
}

NnapiModel NnapiTranslator::translate(const NodeList& nodes) const {
  source::LoweredNodes lowered = source::lower_nodes(graph_, nodes, source::Target::kNnapiWithInt64);
  if (!lowered.unsupported.empty()) source::unsupported("{}", lowered.unsupported.front());
  if (!lowered.model) return {};

  const source::Subgraph& main = graph_->main();
  const std::set<NodeIndex> partition(nodes.begin(), nodes.end());
  const auto model = std::make_shared<Model>(*lowered.model);
  for (Operation& operation : model->operations) {
    NodeIndex& index = lowered.node_of_operation[operation.number];
    const source::Node& node = main.nodes[index];
    operation.is_auxiliary = !node.runs() || !partition.contains(index) ||
                             translations::only_rearranges(operation, main, node) ||
                             translations::is_fused_activation(main, node, partition);
    if (operation.is_auxiliary) operation.level = FeatureLevel::k1;
    // A constant that is too large to fold is computed under the name of a node from outside the partition.
    if (!partition.contains(index)) index = nodes.front();
  }
  NnapiModel translated{.model = model, .node_of_operation = std::move(lowered.node_of_operation)};
  for (const TensorIndex tensor : lowered.inputs)
    translated.inputs.push_back({tensor, main.tensors[tensor].type});
  for (const TensorIndex tensor : lowered.outputs)
    translated.outputs.push_back({tensor, main.tensors[tensor].type});
  return translated;
}

}  // namespace nnemu::frameworks
