#include "emulator/simulation/devices/source_nodes.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "emulator/frameworks/onnxruntime/functions.h"
#include "emulator/frameworks/support/node_support.h"

namespace nnemu {

// As the deleter of a shared_ptr, this is stored in its control block, where std::get_deleter() finds it.
// It is not in an unnamed namespace, because a plug-in and libneuralnetworks.so must see it as the same type.
struct SourceNodesOwner {
  // The control block lasts as long as any weak_ptr does, so the model and the nodes are released here
  // instead of with the block.
  void operator()(const Model* /*model*/) { *this = {}; }

  SharedModel model;
  SourceNodes nodes;
};

SharedModel with_source_nodes(SharedModel model, SourceNodes nodes) {
  const Model* const same = model.get();
  return {same, SourceNodesOwner{std::move(model), std::move(nodes)}};
}

const SourceNodes* source_nodes_of(const SharedModel& model) {
  const auto* owner = std::get_deleter<SourceNodesOwner>(model);
  return owner != nullptr ? &owner->nodes : nullptr;
}

std::string describe_operation(const SharedModel& model, OperationIndex index) {
  const SourceNodes* part = source_nodes_of(model);
  if (part == nullptr) return describe(*model, index);
  return source::describe(part->node(part->node_of(model->operations[index])));
}

std::vector<bool> supported_nodes(const DeviceSpec& device, const Model& model, const SourceNodes& part) {
  const frameworks::NodeSupport support = frameworks::node_support_of(device.supports);
  std::vector<bool> supported;
  supported.reserve(model.operations.size());
  for (const Operation& operation : model.operations) {
    const frameworks::NodeContext node(part.graph->main(), part.node_of(operation));
    supported.push_back(!frameworks::check_support(support, node) ||
                        frameworks::supports_function_body(support, node));
  }
  return supported;
}

bool is_computed_once(const source::Subgraph& subgraph, const source::Node& node) {
  if (!node.runs()) return true;
  return !node.op.has_side_effects() && std::ranges::all_of(node.outputs, [&](source::TensorIndex output) {
    return output == source::kOmitted || subgraph.tensors[output].is_constant();
  });
}

}  // namespace nnemu
