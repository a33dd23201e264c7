#include "tools/onnxruntime_provider/live_model.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/onnx/builder.h"

namespace nnemu::onnxruntime {
namespace {

using namespace source::onnx;

// Returns the graph, after `adjust` has changed each of its nodes.
NamedGraph build_named_graph(const ModelDescription& model, const InputShapes& shapes, const auto& adjust) {
  const auto graph = std::make_shared<source::Graph>();
  try {
    *graph = build_graph(model, shapes);
    source::analyse(*graph);
  } catch (const std::runtime_error&) {
    source::rethrow_as_input_error(model.file, "Check that the inputs' shapes suit this model.");
  }
  NamedGraph named{graph};
  source::Subgraph& main = graph->subgraphs[graph->entry];
  for (std::size_t at = 0; at < main.inputs.size(); ++at)
    named.tensors[model.graph.inputs[at].name] = main.inputs[at];
  for (source::Node& node : main.nodes) {
    const std::vector<std::string>& names = model.graph.nodes[node.number].outputs;
    for (std::size_t at = 0; at < std::min(names.size(), node.outputs.size()); ++at) {
      if (node.outputs[at] != source::kOmitted) named.tensors[names[at]] = node.outputs[at];
    }
    adjust(node);
  }
  return named;
}

// A decoder's attention mask covers its past tokens and its new ones, so its length must be the sum of
// theirs.
std::uint32_t placeholder_size(const DimensionDescription& dimension, bool is_first_of_several,
                               std::uint32_t size) {
  const std::string name = to_lower(dimension.name);
  if (name.find("total") != std::string::npos || name.find('+') != std::string::npos) return 2 * size;
  return is_first_of_several || name.find("batch") != std::string::npos ? 1 : size;
}

}  // namespace

LiveModel::LiveModel(ModelDescription description, std::vector<std::uint32_t> other_providers_nodes)
    : description_(std::move(description)), other_providers_nodes_(std::move(other_providers_nodes)) {
  const GraphDescription& graph = description_.graph;
  for (const auto* values : {&graph.inner_values, &graph.outputs, &graph.inputs}) {
    for (const ValueDescription& value : *values) values_[value.name] = &value;
  }
  for (const source::Tensor& constant : graph.constants) constants_[constant.name] = &constant;
  has_open_dimensions_ = !deduce_shapes({});
}

bool LiveModel::is_scalar(const std::string& name) const {
  const std::optional<std::vector<DimensionDescription>>& shape = values_.at(name)->shape;
  return shape && shape->empty();
}

bool LiveModel::is_other_than_numbers(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() && found->second->type == source::ElementType::kOther;
}

NamedGraph LiveModel::build_for_placement() const {
  // These suit most models of images, sound and text. The first that gives consistent shapes is used.
  constexpr std::uint32_t kSizes[] = {64, 224, 256, 512, 16, 1};
  for (std::size_t at = 0;; ++at) {
    try {
      return build(placeholder_shapes(kSizes[at]));
    } catch (const InputError&) {
      if (!has_open_dimensions_ || at + 1 == std::size(kSizes)) throw;
    }
  }
}

InputShapes LiveModel::placeholder_shapes(std::uint32_t size) const {
  InputShapes shapes;
  for (const ValueDescription& input : description_.graph.inputs) {
    Dimensions& shape = shapes.by_input[input.name];
    for (const DimensionDescription& dimension : input.shape.value_or(std::vector<DimensionDescription>())) {
      std::uint32_t chosen = placeholder_size(dimension, shape.empty() && input.shape->size() > 1, size);
      if (dimension.size) chosen = static_cast<std::uint32_t>(*dimension.size);
      if (!dimension.name.empty())
        chosen = shapes.named_dimensions.emplace(dimension.name, chosen).first->second;
      shape.push_back(chosen);
    }
  }
  return shapes;
}

NamedGraph LiveModel::build(const InputShapes& shapes) const {
  return build_named_graph(description_, shapes, [this](source::Node& node) {
    if (std::ranges::binary_search(other_providers_nodes_, node.number))
      node.work.kind = source::WorkClass::kUnknown;
  });
}

NamedGraph LiveModel::build_partition(std::span<const std::uint32_t> numbers,
                                      std::span<const PartitionInput> inputs,
                                      std::span<const std::string> outputs) const {
  ModelDescription part{
      .opsets = description_.opsets, .file = description_.file, .file_bytes = description_.file_bytes};
  InputShapes shapes;
  for (const auto& [name, value, is_from_shapes] : inputs) {
    if (is_from_shapes) {
      part.graph.constants.push_back(constant_from(name, value));
    } else {
      part.graph.inputs.push_back({name, value.type});
      shapes.by_input[name] = value.shape;
    }
  }
  std::set<std::string_view> read;
  for (const std::uint32_t number : numbers) {
    const NodeDescription& node = description_.graph.nodes[number];
    part.graph.nodes.push_back(node);
    for (const std::string_view name : names_read_by(node)) {
      if (constants_.contains(name) && read.insert(name).second)
        part.graph.constants.push_back(*constants_.at(name));
    }
    for (const std::string& name : node.outputs) {
      if (values_.contains(name)) part.graph.inner_values.push_back(*values_.at(name));
    }
  }
  for (const std::string& name : outputs) part.graph.outputs.push_back(*values_.at(name));
  return build_named_graph(part, shapes, [&](source::Node& node) { node.number = numbers[node.number]; });
}

std::optional<InputShapes> LiveModel::deduce_shapes(const std::map<std::string, Dimensions>& seen) const {
  InputShapes shapes;
  for (const auto& [name, shape] : seen) {
    const auto declared = values_.find(name);
    if (declared == values_.end() || !declared->second->shape ||
        declared->second->shape->size() != shape.size())
      continue;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string& dimension = (*declared->second->shape)[axis].name;
      if (!dimension.empty() && dimension != "?") shapes.named_dimensions.emplace(dimension, shape[axis]);
    }
  }
  for (const ValueDescription& input : description_.graph.inputs) {
    const auto found = seen.find(input.name);
    std::optional<Dimensions> shape = found != seen.end() ? found->second : shapes.declared_shape(input);
    if (input.type == source::ElementType::kOther) shape.emplace();  // A sequence or a map has no shape.
    if (!shape) return std::nullopt;
    shapes.by_input[input.name] = *shape;
  }
  return shapes;
}

}  // namespace nnemu::onnxruntime
