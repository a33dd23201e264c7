#include "tests/emulator/frameworks/test_graph.h"

#include <memory>
#include <stdexcept>
#include <utility>

#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/conversion.h"
#include "runtime/core/format.h"
#include "tests/support/rig.h"

namespace nnemu::test {

source::Tensor declared(ElementType type, Dimensions shape, std::vector<float> scales,
                        std::int64_t zero_point) {
  source::Tensor tensor{.type = type, .declared_shape = std::move(shape)};
  tensor.quantization.zero_points.assign(scales.size(), zero_point);
  tensor.quantization.scales = std::move(scales);
  return tensor;
}

SubgraphIndex TestGraph::begin_subgraph() { return graph_.subgraphs.add({}); }

TensorIndex TestGraph::input(source::Tensor tensor) {
  return current().inputs.emplace_back(this->tensor(std::move(tensor)));
}

TensorIndex TestGraph::constant(source::Tensor tensor, const Numbers& numbers) {
  OperandType type{OperandCode::kTensorFloat32, tensor.declared_shape.value()};
  if (tensor.type == kFloat16) type.code = OperandCode::kTensorFloat16;
  if (tensor.type == kInt32) type.code = OperandCode::kTensorInt32;
  if (tensor.type == kInt64) type.code = OperandCode::kTensorInt64;
  if (tensor.type == kUint8) type.code = OperandCode::kTensorQuant8Asymm;
  if (tensor.type == kInt8) type.code = OperandCode::kTensorQuant8AsymmSigned;
  if (!numbers.empty()) type.dimensions = {static_cast<std::uint32_t>(numbers.size())};
  const auto seed = static_cast<std::uint32_t>(current().tensors.size());
  tensor.data = Constant::of((numbers.empty() ? random_tensor(type, seed) : tensor_of(type, numbers)).bytes);
  tensor.origin = source::Origin::kStored;
  return this->tensor(std::move(tensor));
}

TensorIndex TestGraph::integers(const Numbers& numbers) {
  return constant(declared(kInt32, {static_cast<std::uint32_t>(numbers.size())}), numbers);
}

TensorIndex TestGraph::variable(Dimensions shape) {
  source::Tensor state = declared(kFloat32, std::move(shape));
  state.origin = source::Origin::kVariable;
  return tensor(std::move(state));
}

std::vector<TensorIndex> TestGraph::add_many(std::string name, source::Operator op,
                                             std::vector<TensorIndex> inputs,
                                             std::vector<source::Tensor> outputs) {
  source::Node node{.number = static_cast<std::uint32_t>(current().nodes.size()),
                    .operator_name = std::move(name),
                    .inputs = inputs,
                    .op = std::move(op),
                    .arguments = std::move(inputs)};
  for (source::Tensor& output : outputs) node.outputs.push_back(tensor(std::move(output)));
  return current().nodes.emplace_back(std::move(node)).outputs;
}

TensorIndex TestGraph::add(std::string name, source::Operator op, std::vector<TensorIndex> inputs,
                           source::Tensor output) {
  return add_many(std::move(name), std::move(op), std::move(inputs), {std::move(output)}).front();
}

TensorIndex TestGraph::convolve(TensorIndex x, TensorIndex filter, source::Window window) {
  return add("CONV_2D", source::Convolution{std::move(window)}, {x, filter, source::kOmitted});
}

TensorIndex TestGraph::float16_weights(Dimensions shape) {
  const TensorIndex weights = add("DEQUANTIZE", source::Convert{},
                                  {constant(declared(kFloat16, std::move(shape)))}, declared(kFloat32));
  last_node().version = 3;
  return weights;
}

TensorIndex TestGraph::sparse_filter(ElementType type) {
  source::Tensor filter = declared(type, {2, 1, 1, 2});
  filter.sparsity = std::make_shared<const source::Sparsity>(
      source::Sparsity{.traversal_order = {0, 1, 2, 3},
                       .levels = {{.dense_size = 2},
                                  {.dense_size = 1},
                                  {.dense_size = 1},
                                  {.is_compressed = true, .segments = {0, 1, 2}, .indices = {1, 0}}}});
  const TensorIndex dense = add("DENSIFY", source::Densify{}, {constant(filter, {3, 5})});
  return type == kFloat32 ? dense : add("DEQUANTIZE", source::Convert{}, {dense}, declared(kFloat32));
}

source::SharedGraph TestGraph::finish() const {
  source::Graph graph = graph_;
  source::Subgraph& main = graph.subgraphs.front();
  source::record_uses(main);
  for (const TensorIndex tensor : main.tensors.indices()) {
    const source::TensorUses& uses = main.uses[tensor];
    if (uses.writer && uses.readers.empty() && !uses.is_output) main.outputs.push_back(tensor);
  }
  source::analyse(graph);
  return std::make_shared<const source::Graph>(std::move(graph));
}

GraphPlacement place(const TestGraph& graph, std::vector<Delegate> delegates, const std::string& devices) {
  Rig rig("devices: " + devices);
  return rig.finish(place_with_tflite(graph.finish(), std::move(delegates), rig.world.runtime()));
}

GraphPlacement place_at_level(const TestGraph& graph, int level) {
  return place(graph, {Delegate{}}, fmt::format("[{{name: npu, feature_level: {}}}]", level));
}

Delegate direct(std::string device, NodeSupport support) {
  return {DirectDelegate{std::move(device), std::move(support)}};
}

std::vector<std::string> partitions_of(const GraphPlacement& placement) {
  if (placement.failure) return {placement.failure->text};
  std::vector<std::string> lines;
  for (const Partition& partition : placement.subgraphs.front().partitions) {
    std::string line = partition.delegate ? fmt::format("{}:", position(*partition.delegate)) : "cpu:";
    for (const NodeIndex node : partition.nodes) line += fmt::format(" {}", position(node));
    lines.push_back(line);
  }
  return lines;
}

Rejection rejection_of(const GraphPlacement& placement, std::size_t node, std::size_t delegate) {
  if (placement.failure) throw std::logic_error(placement.failure->text);
  for (const Rejection& rejection : placement.subgraphs.front().rejections.at(node)) {
    if (position(rejection.delegate) == delegate) return rejection;
  }
  throw std::logic_error("the delegate got the node");
}

}  // namespace nnemu::test
