#include "emulator/frameworks/node_context.h"

#include <iterator>

namespace nnemu::frameworks {

Dependencies data_dependencies(const source::Subgraph& subgraph) {
  Dependencies dependencies(subgraph.nodes.size());
  for (const source::TensorUses& uses : subgraph.uses) {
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
