// The optimisations that make one operator of several nodes.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/models/lowering/analyse.h"
#include "emulator/models/onnx/optimizer/optimizer.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/onnx/movement.h"
#include "emulator/models/operators/pooling.h"

namespace nnemu::source::onnx {
namespace {

class Fusion {
 public:
  explicit Fusion(Subgraph& subgraph) : subgraph_(subgraph), is_head_(find_heads(subgraph)) {}

  void run() {
    for (const NodeIndex index : subgraph_.nodes.indices()) {
      const Node& node = subgraph_.nodes[index];
      if (!node.runs() || is_head_[index] || !node.domain.empty() || node.op.has_side_effects()) continue;
      if (subgraph_.argument(node, 0) == nullptr || subgraph_.output(node) == nullptr) continue;
      for (std::size_t at = 0; at < node.arguments.size(); ++at) {
        if (try_to_fuse(index, at)) break;
      }
    }
    // A head that was later merged hands its nodes on. It comes after them, so this goes backwards.
    for (std::size_t at = subgraph_.nodes.size(); at-- > 0;) {
      Node& node = subgraph_.nodes[static_cast<NodeIndex>(at)];
      while (node.role == Role::kMerged && !subgraph_.nodes[node.head].runs())
        node.head = subgraph_.nodes[node.head].head;
    }
  }

 private:
  static bool is_one_of(const Node& node, std::initializer_list<std::string_view> names) {
    return node.domain.empty() && std::ranges::count(names, node.operator_name) > 0;
  }

  // Tries to fuse a node with the one that writes its argument `at`. Returns true if the node is now merged.
  bool try_to_fuse(NodeIndex index, std::size_t at) {
    Node& second = subgraph_.nodes[index];
    const TensorIndex link = second.arguments[at];
    if (link == kOmitted || !is_private(link) || std::ranges::count(second.arguments, link) != 1)
      return false;
    const NodeIndex writer = *subgraph_.uses[link].writer;
    if (subgraph_.nodes[writer].role == Role::kFolded) return false;
    const NodeIndex head = subgraph_.nodes[writer].runs() ? writer : subgraph_.nodes[writer].head;
    Node& first = subgraph_.nodes[head];
    // Only one that writes an output of the graph is left, and its writer takes over that output.
    if (at == 0 && is_one_of(second, {"Identity", "Dropout"}) && second.outputs.size() == 1) {
      merge(second, head);
      return true;
    }
    if (is_head_[head] || first.op.has_side_effects() || subgraph_.argument(first, 0) == nullptr)
      return false;

    if (joins_convolution(first, second, at) || joins_product(head, second, at)) {
      if (first.operator_name == "MatMul") first.operator_name = "Gemm";
      merge(second, head);
      return true;
    }
    if (head == writer && joins_reader(first, second, at)) {
      if (is_one_of(first, {"Reshape"})) second.operator_name = "Reshape";
      if (first.operator_name == "Div") second.operator_name = "Div";
      merge(first, index);
    }
    return false;
  }

  static void merge(Node& node, NodeIndex head) {
    node.role = Role::kMerged;
    node.head = head;
  }

  // Returns true if a node writes the tensor, and only one node needs it.
  bool is_private(TensorIndex tensor) const {
    const TensorUses& uses = subgraph_.uses[tensor];
    const auto is_not_folded = [&](NodeIndex reader) {
      return subgraph_.nodes[reader].role != Role::kFolded;
    };
    // The search stops at the second reader, so that a tensor with many readers costs no more than another.
    const auto reader = std::ranges::find_if(uses.readers, is_not_folded);
    return uses.writer && !uses.is_output && reader != uses.readers.end() &&
           std::none_of(reader + 1, uses.readers.end(), is_not_folded);
  }

  // Returns true if the arguments from `first` onwards are constants when the session is created.
  bool has_constants_from(const Node& node, std::size_t first) const {
    for (std::size_t at = first; at < node.arguments.size(); ++at) {
      if (node.arguments[at] == kOmitted) continue;
      const std::optional<NodeIndex> writer = subgraph_.uses[node.arguments[at]].writer;
      if (writer ? subgraph_.nodes[*writer].role != Role::kFolded
                 : !subgraph_.argument(node, at)->is_stored())
        return false;
    }
    return true;
  }

  // A scale or an offset for each channel goes into the filter and the bias.
  bool joins_convolution(const Node& convolution, const Node& next, std::size_t at) const {
    if (!is_one_of(convolution, {"Conv"}) || at != 0 || !has_constants_from(convolution, 1) ||
        !has_constants_from(next, 1))
      return false;
    if (next.operator_name == "BatchNormalization") return next.outputs.size() == 1;
    const Tensor* operand = subgraph_.argument(next, 1);
    const Dimensions& image = subgraph_.argument(next, 0)->shape;
    if (!is_one_of(next, {"Add", "Mul"}) || operand == nullptr || image.size() < 3) return false;
    if (operand->rank() == 0) return next.operator_name == "Mul";
    const bool has_batch_axis = operand->rank() == image.size();
    return (has_batch_axis || operand->rank() + 1 == image.size()) && operand->elements() == image[1] &&
           operand->shape[has_batch_axis ? 1 : 0] == image[1];
  }

  // A MatMul with a matrix on its right becomes a Gemm if a bias is added to it, or its columns are
  // normalised.
  bool joins_product(NodeIndex head, const Node& next, std::size_t at) const {
    const Node& product = subgraph_.nodes[head];
    const Tensor* right = subgraph_.argument(product, 1);
    const Tensor& result = *subgraph_.argument(next, at);
    if (!is_one_of(product, {"MatMul"}) || right == nullptr || right->rank() != 2 || !is_float(result.type) ||
        result.rank() < 2)
      return false;
    if (next.operator_name == "BatchNormalization")
      return at == 0 && result.rank() == 2 && next.outputs.size() == 1 && has_constants_from(product, 1) &&
             has_constants_from(next, 1);
    if (next.operator_name != "Add" || next.arguments.size() != 2 || next.arguments[1 - at] == kOmitted)
      return false;

    const Tensor& bias = *subgraph_.argument(next, 1 - at);
    // The fused operator runs in the place of the MatMul, so the bias must be ready by then.
    const std::optional<NodeIndex> bias_writer = subgraph_.uses[next.arguments[1 - at]].writer;
    if (bias_writer && *bias_writer > head && !bias.is_constant()) return false;
    if (result.rank() > 2 && result.has_run_time_shape) return false;
    if (bias.rank() == 1) return bias.shape[0] == result.shape.back();
    return result.rank() == 2 && bias.rank() == 2 && bias.elements() > 1 &&
           subgraph_.output(next)->shape == result.shape;
  }

  // Returns true if the first node disappears into the second, which reads it as argument `at`.
  bool joins_reader(const Node& first, const Node& second, std::size_t at) const {
    if (is_one_of(first, {"Transpose"}) && is_one_of(second, {"Gemm"})) return at < 2;
    if (is_one_of(first, {"Div"}) && is_one_of(second, {"Mul"}))
      return subgraph_.argument(first, 0)->elements() == 1 &&
             known_numbers(*subgraph_.argument(first, 0)) == std::vector{1.0};
    if (at != 0) return false;
    if (is_one_of(first, {"Pad"})) return becomes_padding(first, second);
    if (is_one_of(first, {"Reshape"}))
      return is_one_of(second, {"Reshape", "Squeeze", "Unsqueeze"}) &&
             !subgraph_.output(second)->has_run_time_shape;
    return (is_one_of(first, {"Relu"}) && is_one_of(second, {"Clip"}) && has_constants_from(second, 1)) ||
           (is_one_of(first, {"Not"}) && is_one_of(second, {"Where"})) ||
           (is_one_of(first, {"Transpose"}) && is_one_of(second, {"Transpose"}));
  }

  // Zeros around the spatial axes become the padding of the window that reads them.
  bool becomes_padding(const Node& pad, const Node& reader) const {
    const auto* parameters = pad.op.as<PadAxes>();
    const auto* convolution = reader.op.as<Convolution>();
    const auto* pool = reader.op.as<Pool>();
    if (parameters == nullptr || parameters->mode != ops::internal::PadMode::kConstant ||
        !is_one_of(reader, {"Conv", "AveragePool", "MaxPool"}) ||
        (convolution == nullptr && pool == nullptr)) {
      return false;
    }
    const Window& window = convolution != nullptr ? convolution->window : pool->window;
    if (window.padding != Padding::kExplicit) return false;
    const auto is_zero = [](double number) { return number == 0; };
    const bool is_padded =
        !std::ranges::all_of(window.pads_before, is_zero) || !std::ranges::all_of(window.pads_after, is_zero);
    if (reader.operator_name == "AveragePool" && is_padded && !pool->counts_padding) return false;

    const Tensor* value = subgraph_.argument(pad, 2);
    if (subgraph_.argument(pad, 1) == nullptr ||
        (value != nullptr && known_numbers(*value) != std::vector{0.0}))
      return false;
    const auto widths = known_numbers(*subgraph_.argument(pad, 1));
    const std::size_t rank = subgraph_.argument(pad, 0)->rank();
    if (!widths || rank < 3 || widths->size() != 2 * rank || subgraph_.argument(pad, 3) != nullptr)
      return false;
    return std::ranges::min(*widths) >= 0 &&
           (*widths)[0] + (*widths)[1] + (*widths)[rank] + (*widths)[rank + 1] == 0;
  }

  Subgraph& subgraph_;
  // These are the heads of QDQ groups, whose weights ONNX Runtime cannot change.
  const IndexedVector<NodeIndex, bool> is_head_;
};

}  // namespace

void fuse_nodes(Subgraph& subgraph) { Fusion(subgraph).run(); }

}  // namespace nnemu::source::onnx
