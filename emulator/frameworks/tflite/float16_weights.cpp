#include "emulator/frameworks/tflite/float16_weights.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/core/format.h"

namespace nnemu::frameworks {

Float16Weights::Float16Weights(SubgraphPlan& plan) : plan_(plan), is_unpacker_(plan.subgraph().nodes.size()) {
  for (const TensorIndex tensor : plan.subgraph().tensors.indices()) replacements_.push_back(tensor);
  for (const NodeIndex index : plan.wanted_nodes()) {
    const NodeContext node(plan.subgraph(), index);
    const source::Tensor& input = node.input(0);
    if (!node.is_builtin("DEQUANTIZE") || input.type != ElementType::kFloat16 || !input.is_stored() ||
        node.output_index(0) == source::kOmitted) {
      continue;
    }
    unpackers_.push_back(index);
    is_unpacker_[index] = true;
    replacements_[node.output_index(0)] = node.input_index(0);
  }
}

bool Float16Weights::are_read_by(NodeIndex node) const {
  return std::ranges::any_of(plan_.subgraph().nodes[node].inputs, [&](TensorIndex tensor) {
    return tensor != source::kOmitted && replacements_[tensor] != tensor;
  });
}

void Float16Weights::select(const Check& check) {
  const source::Subgraph& subgraph = plan_.subgraph();
  std::optional<NodeIndex> first_left_out;
  for (const NodeIndex node : subgraph.nodes.indices()) {
    if (is_unpacker(node)) continue;
    if (plan_.is_wanted(node)) {
      if (const std::optional<Rejection> rejection = check(view(node))) plan_.reject(node, *rejection);
    }
    if (!first_left_out && !plan_.is_wanted(node)) first_left_out = node;
  }
  if (!first_left_out || !are_present()) return;

  unpackers_stay_on_cpu_ = true;
  const Rejection rejection{
      .reason = Rejection::Reason::kFloat16Weights,
      .text = fmt::format(
          "a DEQUANTIZE of float16 weights is delegated only if every other node can be, and {} cannot",
          describe(subgraph.nodes[*first_left_out])),
      .caused_by = first_left_out};
  for (const NodeIndex unpacker : unpackers_) plan_.reject(unpacker, rejection);
}

void Float16Weights::bypass_unpackers() {
  if (!unpackers_stay_on_cpu_) return;
  Dependencies dependencies = plan_.dependencies();
  for (const NodeIndex node : plan_.wanted_nodes()) {
    std::erase_if(dependencies[node], [&](NodeIndex earlier) { return is_unpacker(earlier); });
  }
  plan_.set_dependencies(std::move(dependencies));
}

}  // namespace nnemu::frameworks
