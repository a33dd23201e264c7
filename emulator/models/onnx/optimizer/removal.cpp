// The optimisations that leave nothing of a node to run.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "emulator/models/lowering/analyse.h"
#include "emulator/models/onnx/optimizer/optimizer.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"

namespace nnemu::source::onnx {
namespace {

// ONNX Runtime treats constants as one if they are equal and have no more elements than this.
constexpr std::size_t kMaxSharedElements = 8;

class RedundantNodes {
 public:
  explicit RedundantNodes(Subgraph& subgraph)
      : subgraph_(subgraph), is_head_(find_heads(subgraph)), is_removed_(subgraph.nodes.size()) {
    for (const TensorIndex tensor : subgraph.tensors.indices()) replacements_.push_back(tensor);
  }

  void remove() {
    for (const NodeIndex index : subgraph_.nodes.indices()) visit(index);
    record_uses(subgraph_);
    for (const NodeIndex index : undone_transposes_) {
      const TensorUses& uses = subgraph_.uses[subgraph_.nodes[index].outputs.front()];
      is_removed_[index] = !uses.is_output && std::ranges::all_of(uses.readers, [&](NodeIndex reader) {
        return is_removed_[reader];
      });
    }
    erase_removed();
  }

 private:
  // An argument is either a tensor, or the type, shape and numbers of a small constant.
  using ArgumentKey = std::tuple<TensorIndex, ElementType, Dimensions, std::vector<double>>;
  // This has the operator, its axis, its result's type and shape, and its arguments.
  using NodeKey = std::tuple<std::string, std::int32_t, ElementType, Dimensions, std::vector<ArgumentKey>>;

  void visit(NodeIndex index) {
    Node& node = subgraph_.nodes[index];
    for (std::vector<TensorIndex>* list : {&node.inputs, &node.arguments}) {
      for (TensorIndex& tensor : *list) tensor = tensor == kOmitted ? tensor : replacements_[tensor];
    }
    if (!is_removable(index)) return;
    const TensorIndex result = node.outputs.front();
    if (subgraph_.uses[result].is_output) return;
    std::optional<TensorIndex> same = unchanged_input(node);
    if (!same) same = source_of_transposes(node);
    if (!same) same = earlier_twin(node);
    if (!same) return;
    replacements_[result] = *same;
    is_removed_[index] = true;
  }

  bool is_removable(NodeIndex index) const {
    const Node& node = subgraph_.nodes[index];
    const auto is_unused = [&](TensorIndex output) {
      return output == kOmitted ||
             (subgraph_.uses[output].readers.empty() && !subgraph_.uses[output].is_output);
    };
    return node.runs() && !is_head_[index] && node.domain.empty() && !node.op.has_side_effects() &&
           subgraph_.argument(node, 0) != nullptr && subgraph_.output(node) != nullptr &&
           std::all_of(node.outputs.begin() + 1, node.outputs.end(), is_unused);
  }

  std::optional<std::vector<double>> numbers_of(const Node& node, std::size_t at) const {
    const Tensor* tensor = subgraph_.argument(node, at);
    return tensor != nullptr && tensor->elements() <= kMaxSharedElements ? known_numbers(*tensor)
                                                                         : std::nullopt;
  }

  bool takes_whole_axes(const Node& slice) const {
    const auto all_are = [&](std::size_t at, double low, double high) {
      const auto numbers = numbers_of(slice, at);
      return numbers &&
             std::ranges::all_of(*numbers, [&](double number) { return number >= low && number <= high; });
    };
    return all_are(1, 0, 0) && all_are(2, 0x1p63, 0x1p63) &&
           (subgraph_.argument(slice, 4) == nullptr || all_are(4, 1, 1));
  }

  // Returns the argument that the node gives unchanged, if it does.
  std::optional<TensorIndex> unchanged_input(const Node& node) const {
    const std::string& name = node.operator_name;
    const Tensor& result = *subgraph_.output(node);
    const auto is_like_result = [&](std::size_t at) {
      const Tensor* input = subgraph_.argument(node, at);
      return input != nullptr && input->type == result.type && input->quantization == result.quantization &&
             input->shape == result.shape && input->has_run_time_shape == result.has_run_time_shape;
    };
    if (name == "Add" || name == "Sub" || name == "Mul" || name == "Div") {
      const std::vector<double> neutral{name == "Add" || name == "Sub" ? 0.0 : 1.0};
      if (is_like_result(0) && numbers_of(node, 1) == neutral) return node.arguments[0];
      const bool commutes = name == "Add" || name == "Mul";
      return commutes && is_like_result(1) && numbers_of(node, 0) == neutral
                 ? std::optional(node.arguments[1])
                 : std::nullopt;
    }
    const bool is_in_training =
        subgraph_.argument(node, 2) != nullptr && numbers_of(node, 2) != std::vector{0.0};
    const bool does_nothing = name == "Identity" || name == "Cast" || name == "CastLike" ||
                              (name == "Dropout" && !is_in_training) ||
                              (name == "Expand" && !result.has_run_time_shape) ||
                              (name == "Slice" && takes_whole_axes(node));
    return does_nothing && is_like_result(0) ? std::optional(node.arguments[0]) : std::nullopt;
  }

  // Returns the input of the Transpose that this one undoes, if there is one.
  std::optional<TensorIndex> source_of_transposes(const Node& second) {
    const std::optional<NodeIndex> writer = subgraph_.uses[second.arguments.front()].writer;
    if (second.operator_name != "Transpose" || !writer || !is_removable(*writer)) return std::nullopt;
    const Node& first = subgraph_.nodes[*writer];
    const auto before = numbers_of(first, 1);
    const auto after = numbers_of(second, 1);
    if (first.operator_name != "Transpose" || !before || !after || before->size() != after->size())
      return std::nullopt;
    for (std::size_t axis = 0; axis < after->size(); ++axis) {
      const double from = (*after)[axis];
      if (from < 0 || from >= static_cast<double>(before->size()) ||
          (*before)[static_cast<std::size_t>(from)] != static_cast<double>(axis))
        return std::nullopt;
    }
    undone_transposes_.push_back(*writer);
    return first.arguments.front();
  }

  // Operators cannot be compared, so this takes only those whose parameters all show in a NodeKey.
  std::optional<TensorIndex> earlier_twin(const Node& node) {
    static const std::set<std::string_view> kComparable{
        "Abs",     "Add",        "And",       "Cast",      "Clip",
        "Concat",  "Cos",        "Div",       "Equal",     "Erf",
        "Exp",     "Expand",     "Flatten",   "Gather",    "GlobalAveragePool",
        "Greater", "Less",       "Log",       "MatMul",    "Max",
        "Min",     "Mul",        "Neg",       "Not",       "Or",
        "Pow",     "Reciprocal", "Relu",      "Reshape",   "Sigmoid",
        "Sin",     "Slice",      "Sqrt",      "Squeeze",   "Sub",
        "Tanh",    "Tile",       "Transpose", "Unsqueeze", "Where"};
    const Tensor& result = *subgraph_.output(node);
    if (!kComparable.contains(node.operator_name) || result.has_run_time_shape) return std::nullopt;
    std::vector<ArgumentKey> arguments;
    for (std::size_t at = 0; at < node.arguments.size(); ++at) arguments.push_back(key_of(node, at));
    std::int32_t axis = 0;
    if (const auto* concatenate = node.op.as<Concatenate>()) axis = concatenate->axis;
    if (const auto* gather = node.op.as<Gather>()) axis = gather->axis;
    const auto [entry, is_new] = results_.try_emplace(
        {node.operator_name, axis, result.type, result.shape, std::move(arguments)}, node.outputs.front());
    return is_new ? std::nullopt : std::optional(entry->second);
  }

  ArgumentKey key_of(const Node& node, std::size_t at) const {
    std::optional<std::vector<double>> numbers = numbers_of(node, at);
    const Tensor* tensor = subgraph_.argument(node, at);
    // A double cannot tell large integers apart, NaN has no order, and -0 equals 0 but divides differently.
    const auto is_inexact = [](double number) {
      return !(std::abs(number) < 0x1p53 || std::abs(number) == 0x1p63) ||
             (number == 0 && std::signbit(number));
    };
    if (!numbers || std::ranges::any_of(*numbers, is_inexact)) return {node.arguments[at], {}, {}, {}};
    return {kOmitted, tensor->type, tensor->shape, *std::move(numbers)};
  }

  void erase_removed() {
    IndexedVector<NodeIndex, NodeIndex> moved_to(subgraph_.nodes.size());
    IndexedVector<NodeIndex, Node> kept;
    for (const NodeIndex index : subgraph_.nodes.indices()) {
      if (!is_removed_[index]) moved_to[index] = kept.add(std::move(subgraph_.nodes[index]));
    }
    for (Node& node : kept) node.head = moved_to[node.head];
    subgraph_.nodes = std::move(kept);
    record_uses(subgraph_);
  }

  Subgraph& subgraph_;
  IndexedVector<NodeIndex, bool> is_head_;
  IndexedVector<NodeIndex, bool> is_removed_;
  IndexedVector<TensorIndex, TensorIndex> replacements_;
  std::map<NodeKey, TensorIndex> results_;
  // Each of these is removed at the end, unless something still reads it.
  std::vector<NodeIndex> undone_transposes_;
};

}  // namespace

// ONNX Runtime leaves a DequantizeLinear in place, so that a provider can use the integers. What reads it is
// then not constant either.
void fold_constants(Subgraph& subgraph) {
  const auto is_constant = [&](TensorIndex tensor) {
    return tensor == kOmitted || subgraph.tensors[tensor].is_constant();
  };
  const auto is_computed_in_runs = [&](TensorIndex tensor) {
    if (tensor == kOmitted || !subgraph.uses[tensor].writer) return false;
    return subgraph.nodes[*subgraph.uses[tensor].writer].role != Role::kFolded;
  };
  for (Node& node : subgraph.nodes) {
    if (!node.runs()) {
      if (subgraph.nodes[node.head].role == Role::kFolded) node.role = Role::kFolded;
      continue;
    }
    if (node.op.has_side_effects() || node.operator_name == "DequantizeLinear" ||
        !std::ranges::all_of(node.outputs, is_constant))
      continue;
    const bool reads_only_shape = node.operator_name == "Shape" || node.operator_name == "Size";
    if (reads_only_shape || std::ranges::none_of(node.arguments, is_computed_in_runs))
      node.role = Role::kFolded;
  }
}

void remove_redundant_nodes(Subgraph& subgraph) { RedundantNodes(subgraph).remove(); }

IndexedVector<NodeIndex, bool> find_heads(const Subgraph& subgraph) {
  IndexedVector<NodeIndex, bool> is_head(subgraph.nodes.size());
  for (const Node& node : subgraph.nodes) {
    if (node.role == Role::kMerged) is_head[node.head] = true;
  }
  return is_head;
}

}  // namespace nnemu::source::onnx
