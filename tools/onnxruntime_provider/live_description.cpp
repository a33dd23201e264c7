#include "tools/onnxruntime_provider/live_description.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "emulator/models/graph/shapes.h"

namespace nnemu::onnxruntime {
namespace {

using namespace source::onnx;
using ValueList = std::vector<const OrtValueInfo*>;

GraphDescription describe_graph(const OrtGraph* graph);

std::string standard_if_default(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

// An input or output that is left out is null, and gets an empty name.
std::string name_of_value(const OrtValueInfo* value) {
  return value == nullptr ? "" : ask_text(api->GetValueInfoName, value);
}

std::vector<std::string> names_of_values(const ValueList& values) {
  std::vector<std::string> names(values.size());
  std::ranges::transform(values, names.begin(), name_of_value);
  return names;
}

ValueList outputs_of(const OrtNode* node) {
  return ask_list<const OrtValueInfo*>(api->Node_GetNumOutputs, api->Node_GetOutputs, node);
}

std::vector<std::int64_t> sizes_of(const OrtTensorTypeAndShapeInfo* tensor) {
  return ask_list<std::int64_t>(api->GetDimensionsCount, api->GetDimensions, tensor);
}

source::ElementType type_of(const OrtTensorTypeAndShapeInfo* tensor) {
  return element_type_of(ask<ONNXTensorElementDataType>(api->GetTensorElementType, tensor));
}

ValueDescription describe_value(const OrtValueInfo* value) {
  ValueDescription described{.name = name_of_value(value)};
  const auto* type = ask<const OrtTypeInfo*>(api->GetValueInfoTypeInfo, value);
  if (type == nullptr) return described;
  const auto* tensor = ask<const OrtTensorTypeAndShapeInfo*>(api->CastTypeInfoToTensorInfo, type);
  described.type = tensor == nullptr ? source::ElementType::kOther : type_of(tensor);
  if (tensor == nullptr || !api->TensorTypeAndShape_HasShape(tensor)) return described;
  const std::vector<std::int64_t> sizes = sizes_of(tensor);
  const auto names = ask_list<const char*>(api->GetDimensionsCount, api->GetSymbolicDimensions, tensor);
  described.shape.emplace();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const bool is_open = sizes[axis] < 0;
    described.shape->push_back({is_open ? std::nullopt : std::optional(sizes[axis]),
                                is_open && names[axis] != nullptr ? names[axis] : ""});
  }
  return described;
}

template <class Element>
std::vector<Element> read_attribute_as(const OrtOpAttr* attribute, OrtOpAttrType type) {
  // Without a buffer the call fails, and gives the size that it needs.
  std::size_t bytes = 0;
  api->ReleaseStatus(api->ReadOpAttr(attribute, type, nullptr, 0, &bytes));
  std::vector<Element> elements(bytes / sizeof(Element));
  if (bytes > 0) check(api->ReadOpAttr(attribute, type, elements.data(), bytes, &bytes));
  return elements;
}

// Each text of a list ends with a NUL character, and a single text has none.
std::vector<std::string> read_texts(const OrtOpAttr* attribute, OrtOpAttrType type) {
  const std::vector<char> characters = read_attribute_as<char>(attribute, type);
  if (type == ORT_OP_ATTR_STRING) return {std::string(characters.begin(), characters.end())};
  std::vector<std::string> texts(1);
  for (const char character : characters) {
    if (character == '\0') {
      texts.emplace_back();
    } else {
      texts.back() += character;
    }
  }
  texts.pop_back();
  return texts;
}

Attribute describe_attribute(const OrtOpAttr* attribute) {
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  // The call fails for a kind that the API cannot read.
  api->ReleaseStatus(api->OpAttr_GetType(attribute, &type));
  switch (type) {
    case ORT_OP_ATTR_INT:
    case ORT_OP_ATTR_INTS:
      return read_attribute_as<std::int64_t>(attribute, type);
    case ORT_OP_ATTR_FLOAT:
    case ORT_OP_ATTR_FLOATS:
      return read_attribute_as<float>(attribute, type);
    case ORT_OP_ATTR_STRING:
    case ORT_OP_ATTR_STRINGS:
      return read_texts(attribute, type);
    case ORT_OP_ATTR_TENSOR: {
      const std::unique_ptr<OrtValue, decltype(api->ReleaseValue)> value(
          ask<OrtValue*>(api->OpAttr_GetTensorAttributeAsOrtValue, attribute), api->ReleaseValue);
      return constant_from({}, live_value_of(value.get()));
    }
    default:
      return {};
  }
}

NodeDescription describe_node(const OrtNode* node) {
  NodeDescription described{.operator_name = ask_text(api->Node_GetOperatorType, node),
                            .inputs = input_names_of(node),
                            .outputs = output_names_of(node),
                            .domain = standard_if_default(ask_text(api->Node_GetDomain, node)),
                            .name = ask_text(api->Node_GetName, node)};
  for (const OrtOpAttr* attribute :
       ask_list<const OrtOpAttr*>(api->Node_GetNumAttributes, api->Node_GetAttributes, node)) {
    described.attributes[ask_text(api->OpAttr_GetName, attribute)] =
        std::make_shared<const Attribute>(describe_attribute(attribute));
  }
  std::vector<const OrtGraph*> subgraphs(ask<std::size_t>(api->Node_GetNumSubgraphs, node));
  std::vector<const char*> names(subgraphs.size());
  if (!subgraphs.empty())
    check(api->Node_GetSubgraphs(node, subgraphs.data(), subgraphs.size(), names.data()));
  for (std::size_t at = 0; at < subgraphs.size(); ++at) {
    described.attributes[names[at]] = std::make_shared<const Attribute>(
        std::make_shared<const GraphDescription>(describe_graph(subgraphs[at])));
  }
  return described;
}

// An initializer that the program may replace when it runs the model is an input, and not a constant.
GraphDescription describe_graph(const OrtGraph* graph) {
  const auto values = [graph](auto count, auto fill) {
    return ask_list<const OrtValueInfo*>(count, fill, graph);
  };
  const auto is_constant = [](const OrtValueInfo* value) {
    return ask<bool>(api->ValueInfo_IsConstantInitializer, value);
  };
  GraphDescription described{.name = ask_text(api->Graph_GetName, graph)};
  for (const OrtValueInfo* value : values(api->Graph_GetNumInitializers, api->Graph_GetInitializers)) {
    if (!is_constant(value)) continue;
    const auto* stored = ask<const OrtValue*>(api->ValueInfo_GetInitializerValue, value);
    described.constants.push_back(constant_from(name_of_value(value), live_value_of(stored)));
  }
  // The order of ONNX Runtime's initializers is not defined, and a recording must be the same every time.
  std::ranges::sort(described.constants, {}, &source::Tensor::name);
  for (const OrtValueInfo* value : values(api->Graph_GetNumInputs, api->Graph_GetInputs)) {
    if (!is_constant(value)) described.inputs.push_back(describe_value(value));
  }
  const ValueList outputs = values(api->Graph_GetNumOutputs, api->Graph_GetOutputs);
  for (const OrtValueInfo* value : outputs) described.outputs.push_back(describe_value(value));
  const std::unordered_set<const OrtValueInfo*> is_output(outputs.begin(), outputs.end());
  for (const OfferedNode& offered : offered_nodes(graph)) {
    described.nodes.push_back(describe_node(offered.node));
    for (const OrtValueInfo* value : outputs_of(offered.node)) {
      if (value != nullptr && !is_output.contains(value))
        described.inner_values.push_back(describe_value(value));
    }
  }
  return described;
}

}  // namespace

std::vector<OfferedNode> offered_nodes(const OrtGraph* graph) {
  std::vector<OfferedNode> nodes;
  for (const OrtNode* node : ask_list<const OrtNode*>(api->Graph_GetNumNodes, api->Graph_GetNodes, graph))
    nodes.push_back({node, ask<std::size_t>(api->Node_GetId, node), ask_text(api->Node_GetEpName, node)});
  std::ranges::sort(nodes, {}, &OfferedNode::id);
  return nodes;
}

ModelDescription describe_model(const OrtGraph* graph) {
  ModelDescription model{.graph = describe_graph(graph), .file = "the program's ONNX model"};
  std::vector<const char*> domains(ask<std::size_t>(api->Graph_GetNumOperatorSets, graph));
  std::vector<std::int64_t> versions(domains.size());
  check(api->Graph_GetOperatorSets(graph, domains.data(), versions.data(), domains.size()));
  for (std::size_t at = 0; at < domains.size(); ++at)
    model.opsets[standard_if_default(domains[at])] = static_cast<std::int32_t>(versions[at]);
  for (const source::Tensor& constant : model.graph.constants)
    model.file_bytes += constant.data->bytes().size();
  return model;
}

std::vector<std::string> input_names_of(const OrtNode* node) {
  return names_of_values(ask_list<const OrtValueInfo*>(api->Node_GetNumInputs, api->Node_GetInputs, node));
}

std::vector<std::string> output_names_of(const OrtNode* node) { return names_of_values(outputs_of(node)); }

LiveValue live_value_of(const OrtValue* value) {
  const std::unique_ptr<OrtTensorTypeAndShapeInfo, decltype(api->ReleaseTensorTypeAndShapeInfo)> tensor(
      ask<OrtTensorTypeAndShapeInfo*>(api->GetTensorTypeAndShape, value), api->ReleaseTensorTypeAndShapeInfo);
  LiveValue live{.type = type_of(tensor.get())};
  for (const std::int64_t size : sizes_of(tensor.get())) live.shape.push_back(source::to_size(size));
  if (live.type == source::ElementType::kString) return live;
  // The runtime's buffers are writable whatever their direction. It never writes to an input.
  void* data = ask<void*>(api->GetTensorMutableData, const_cast<OrtValue*>(value));
  live.bytes = {static_cast<std::byte*>(data), ask<std::size_t>(api->GetTensorSizeInBytes, value)};
  return live;
}

source::Tensor constant_from(std::string name, const LiveValue& value) {
  return {.name = std::move(name),
          .type = value.type,
          .origin = source::Origin::kStored,
          .data = Constant::copy_of(value.bytes),
          .declared_shape = value.shape,
          .shape = value.shape};
}

}  // namespace nnemu::onnxruntime
