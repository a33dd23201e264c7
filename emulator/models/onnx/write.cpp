#include "emulator/models/onnx/write.h"

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <variant>
#include <vector>

#include "emulator/models/onnx/file.h"
#include "emulator/models/onnx/newer_fields.pb.h"

namespace nnemu::source::onnx {
namespace {

constexpr std::int64_t kWrittenIrVersion = 8;
constexpr std::int32_t kTypeCodeCount = 32;

void write_graph(const GraphDescription& graph, proto::GraphProto& message);

std::int32_t type_code_of(ElementType type) {
  std::int32_t code = 0;
  while (code < kTypeCodeCount && element_type_of(code) != type) ++code;
  return code;
}

void write_tensor(const Tensor& tensor, proto::TensorProto& message) {
  message.set_name(tensor.name);
  message.set_data_type(type_code_of(tensor.type));
  for (const std::uint32_t size : tensor.shape) message.add_dims(size);
  if (tensor.data) message.set_raw_data(tensor.data->bytes().data(), tensor.data->bytes().size());
}

void write_value(const ValueDescription& value, proto::ValueInfoProto& message) {
  message.set_name(value.name);
  if (value.type == ElementType::kUndeclared) return;
  proto::TypeProto::Tensor& type = *message.mutable_type()->mutable_tensor_type();
  type.set_elem_type(type_code_of(value.type));
  if (!value.shape) return;
  proto::TensorShapeProto& shape = *type.mutable_shape();
  for (const DimensionDescription& dimension : *value.shape) {
    proto::TensorShapeProto::Dimension& written = *shape.add_dim();
    if (dimension.size) {
      written.set_dim_value(*dimension.size);
    } else if (!dimension.name.empty()) {
      written.set_dim_param(dimension.name);
    }
  }
}

// A description holds a single number or text as a list of one, and so does the file.
struct AttributeWriter {
  using Kind = proto::AttributeProto;

  void operator()(const std::vector<std::int64_t>& values) const {
    message.set_type(Kind::INTS);
    message.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<float>& values) const {
    message.set_type(Kind::FLOATS);
    message.mutable_floats()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<std::string>& values) const {
    message.set_type(Kind::STRINGS);
    for (const std::string& text : values) message.add_strings(text);
  }
  void operator()(const Tensor& tensor) const {
    message.set_type(Kind::TENSOR);
    write_tensor(tensor, *message.mutable_t());
  }
  void operator()(const std::shared_ptr<const GraphDescription>& graph) const {
    message.set_type(Kind::GRAPH);
    write_graph(*graph, *message.mutable_g());
  }
  void operator()(const AttributeReference& reference) const { message.set_ref_attr_name(reference.name); }
  void operator()(std::monostate) const {}

  proto::AttributeProto& message;
};

void write_node(const NodeDescription& node, proto::NodeProto& message) {
  message.set_op_type(node.operator_name);
  message.set_domain(node.domain);
  message.set_name(node.name);
  for (const std::string& input : node.inputs) message.add_input(input);
  for (const std::string& output : node.outputs) message.add_output(output);
  for (const auto& [name, attribute] : node.attributes) {
    proto::AttributeProto& written = *message.add_attribute();
    written.set_name(name);
    std::visit(AttributeWriter{written}, *attribute);
  }
}

void write_graph(const GraphDescription& graph, proto::GraphProto& message) {
  message.set_name(graph.name);
  for (const NodeDescription& node : graph.nodes) write_node(node, *message.add_node());
  for (const Tensor& constant : graph.constants) write_tensor(constant, *message.add_initializer());
  for (const ValueDescription& value : graph.inputs) write_value(value, *message.add_input());
  for (const ValueDescription& value : graph.outputs) write_value(value, *message.add_output());
  for (const ValueDescription& value : graph.inner_values) write_value(value, *message.add_value_info());
}

}  // namespace

std::string encode_description(const ModelDescription& model) {
  proto::ModelProto message;
  message.set_ir_version(kWrittenIrVersion);
  message.set_producer_name("nnemu");
  for (const auto& [domain, version] : model.opsets) {
    proto::OperatorSetIdProto& import = *message.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }
  write_graph(model.graph, *message.mutable_graph());
  if (message.ByteSizeLong() > kMaxProtobufBytes)
    throw std::runtime_error("its model is larger than 2 GiB, which no .onnx file can be");
  return message.SerializeAsString();
}

}  // namespace nnemu::source::onnx
