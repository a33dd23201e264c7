// In this file, a value is "early" if TFLite knows it while it prepares the graph, and "late" if it is not
// known until the model runs. A shape that depends on a late value is dynamic.
#include "emulator/frameworks/tflite/dynamic_tensors.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

// Returns the inputs whose values set the shape of the node's output.
std::span<const std::size_t> shape_inputs(const source::Node& node) {
  static const std::unordered_map<std::string_view, std::vector<std::size_t>> kInputs = {
      {"RESHAPE", {1}},
      {"TRANSPOSE", {1}},
      {"EXPAND_DIMS", {1}},
      {"SLICE", {1, 2}},
      {"STRIDED_SLICE", {1, 2, 3}},
      {"PAD", {1}},
      {"PADV2", {1}},
      {"MIRROR_PAD", {1}},
      {"SPLIT", {0}},
      {"SPLIT_V", {1, 2}},
      {"RESIZE_BILINEAR", {1}},
      {"RESIZE_NEAREST_NEIGHBOR", {1}},
      {"MEAN", {1}},
      {"SUM", {1}},
      {"REDUCE_PROD", {1}},
      {"REDUCE_MAX", {1}},
      {"REDUCE_MIN", {1}},
      {"REDUCE_ANY", {1}},
      {"REDUCE_ALL", {1}},
      {"TILE", {1}},
      {"FILL", {0}},
      {"RANGE", {0, 1, 2}},
      {"BROADCAST_TO", {1}},
      {"ONE_HOT", {1}},
      {"TOPK_V2", {1}},
      {"ARG_MAX", {1}},
      {"ARG_MIN", {1}},
      {"TRANSPOSE_CONV", {0}},
      {"BATCH_TO_SPACE_ND", {1, 2}},
      {"SPACE_TO_BATCH_ND", {1, 2}},
      {"WHERE", {0}},
  };
  const auto found = kInputs.find(node.operator_name);
  return found == kInputs.end() ? std::span<const std::size_t>() : found->second;
}

// These operators compute their result while TFLite prepares the graph, if they know all their inputs by
// then.
bool can_run_early(const source::Node& node) {
  static const std::unordered_set<std::string_view> kOperators = {
      "STRIDED_SLICE", "CONCATENATION", "GATHER", "MUL",           "RESHAPE",
      "REDUCE_PROD",   "TILE",          "RANGE",  "BROADCAST_ARGS"};
  return kOperators.contains(node.operator_name);
}

class DynamicTensorSearch {
 public:
  explicit DynamicTensorSearch(const source::Subgraph& subgraph)
      : subgraph_(subgraph), is_early_(subgraph.tensors.size()) {
    for (const TensorIndex tensor : is_early_.indices()) {
      // An empty constant, such as the shape of a scalar, has no data in the file.
      const source::Tensor& given = subgraph.tensors[tensor];
      is_early_[tensor] = given.is_stored() || (given.elements() == 0 && !subgraph.uses[tensor].writer);
    }
  }

  std::optional<PlacementFailure> run() {
    for (const NodeIndex index : subgraph_.nodes.indices()) {
      const NodeContext node(subgraph_, index);
      if (node.node().is_custom) continue;
      if (auto failure = check(node)) return failure;
      const bool is_early = node.is_builtin("SHAPE") || node.is_builtin("RANK") ||
                            (can_run_early(node.node()) && !first_late_input(node.node()));
      if (is_early && node.output_index(0) != source::kOmitted) is_early_[node.output_index(0)] = true;
    }
    return std::nullopt;
  }

 private:
  static PlacementFailure dynamic(const NodeContext& node, std::string_view why, std::string_view remedy) {
    return {.cause = PlacementFailure::Cause::kDynamicTensor,
            .text = fmt::format("{} has a dynamic output, so TFLite refuses every delegate: {}",
                                describe(node.node()), why),
            .remedy = fmt::format(
                "{} To run the model as it is, use no delegate (`delegates: []` in a scenario).", remedy),
            .node = node.index()};
  }

  std::optional<TensorIndex> first_late_input(const source::Node& node) const {
    const auto late = std::ranges::find_if(
        node.inputs, [&](TensorIndex tensor) { return tensor != source::kOmitted && !is_early_[tensor]; });
    return late == node.inputs.end() ? std::nullopt : std::optional(*late);
  }

  // Follows a value back to the first node that TFLite cannot compute early, which is the node to change.
  std::string origin_of_late_value(TensorIndex tensor) const {
    std::optional<NodeIndex> writer = subgraph_.uses[tensor].writer;
    while (writer) {
      const source::Node& node = subgraph_.nodes[*writer];
      const std::optional<TensorIndex> late = can_run_early(node) ? first_late_input(node) : std::nullopt;
      // Writers must come earlier and earlier in the graph, so the loop ends even if a malformed graph has a
      // cycle.
      if (!late || subgraph_.uses[*late].writer >= writer) return describe(node);
      writer = subgraph_.uses[*late].writer;
    }
    return "an input of the graph";
  }

  std::optional<PlacementFailure> check(const NodeContext& node) const {
    for (const std::size_t at : shape_inputs(node.node())) {
      if (!node.has_input(at)) continue;
      const TensorIndex tensor = node.input_index(at);
      // TRANSPOSE_CONV is stricter than the rest: its shape must be stored in the file, and not merely early.
      if (node.is_builtin("TRANSPOSE_CONV") ? node.input(at).is_stored() : is_early_[tensor]) continue;
      return dynamic(
          node,
          fmt::format(
              "its shape depends on input {}, which comes from {} and is not known until the model runs", at,
              origin_of_late_value(tensor)),
          "Convert the model with fixed input shapes, and make that input a constant.");
    }
    if (node.is_builtin("READ_VARIABLE") && node.output().declared_shape.value_or(Dimensions()).empty()) {
      return dynamic(node, "the file stores no shape for it",
                     "Give the variable a fixed shape of rank 1 or more.");
    }
    if (node.is_builtin("UNIQUE") || (shape_inputs(node.node()).empty() && starts_run_time_shape(node))) {
      return dynamic(node, "its shape depends on values that are not known until the model runs",
                     node.node().subgraphs.empty()
                         ? "Move this operator out of the model."
                         : "Make every branch and every iteration give the same shapes.");
    }
    return std::nullopt;
  }

  // Returns true if the node has an output with a run-time shape although none of its inputs has one. An
  // operator that nnemu does not know never counts, because TFLite may well know its shapes.
  static bool starts_run_time_shape(const NodeContext& node) {
    const auto is_unknown = [&](TensorIndex tensor) { return node.tensor(tensor).has_run_time_shape; };
    return node.node().op.is_known() && std::ranges::any_of(node.node().outputs, is_unknown) &&
           std::ranges::none_of(node.node().inputs, is_unknown);
  }

  const source::Subgraph& subgraph_;
  IndexedVector<TensorIndex, bool> is_early_;  // TFLite knows its values before the first run.
};

}  // namespace

std::optional<PlacementFailure> find_dynamic_tensor(const source::Subgraph& subgraph) {
  return DynamicTensorSearch(subgraph).run();
}

}  // namespace nnemu::frameworks
