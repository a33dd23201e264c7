#include "emulator/frameworks/node_context.h"

#include <iterator>

namespace nnemu::frameworks {

TensorUses::TensorUses(const source::Subgraph& subgraph)
    : subgraph_(&subgraph), uses_(subgraph.tensors.size()) {
  for (const NodeIndex index : subgraph.nodes.indices()) {
    const source::Node& node = subgraph.nodes[index];
    for (const std::vector<TensorIndex>* list : {&node.inputs, &node.arguments}) {
      for (const TensorIndex tensor : *list) {
        if (tensor == source::kOmitted) continue;
        NodeList& readers = uses_[tensor].readers;
        if (readers.empty() || readers.back() != index) readers.push_back(index);
      }
    }
    for (const TensorIndex tensor : node.outputs) {
      if (tensor != source::kOmitted) uses_[tensor].writer = index;
    }
  }
  for (const TensorIndex tensor : subgraph.outputs) {
    if (tensor != source::kOmitted) uses_[tensor].is_graph_output = true;
  }
}

Dependencies TensorUses::data_dependencies() const {
  Dependencies dependencies(subgraph_->nodes.size());
  for (const Uses& uses : uses_) {
    if (!uses.writer) continue;
    for (const NodeIndex reader : uses.readers) dependencies[reader].push_back(*uses.writer);
  }
  return dependencies;
}

TensorIndex NodeContext::input_index(std::size_t at) const {
  const TensorIndex index = at < input_count() ? node().inputs[at] : source::kOmitted;
  return replacements_ != nullptr && replacements_->has(index) ? (*replacements_)[index] : index;
}

TensorIndex NodeContext::output_index(std::size_t at) const {
  return at < output_count() ? node().outputs[at] : source::kOmitted;
}

const source::Tensor& NodeContext::tensor(TensorIndex index) const {
  static const source::Tensor kMissing{};
  return index == source::kOmitted ? kMissing : subgraph().tensors[index];
}

bool NodeContext::is_hybrid(std::size_t weights) const {
  return input(0).type == ElementType::kFloat32 && is_8_bit(input(weights).type);
}

std::uint32_t size_along(const Dimensions& shape, std::int64_t axis) {
  const std::int64_t at = axis < 0 ? axis + std::ssize(shape) : axis;
  return at >= 0 && at < std::ssize(shape) ? shape[static_cast<std::size_t>(at)] : 0;
}

}  // namespace nnemu::frameworks
