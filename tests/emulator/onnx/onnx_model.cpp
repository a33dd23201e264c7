#include "tests/emulator/onnx/onnx_model.h"

#include <onnx/defs/parser.h>

#include <cctype>
#include <cmath>
#include <map>
#include <sstream>
#include <stdexcept>

#include "emulator/models/graph/shapes.h"
#include "emulator/models/lowering/lower.h"

namespace nnemu::test {
namespace {

std::vector<std::string> split_at(char separator, std::string_view text) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

// record.py gives the same numbers.
double generated_number(const std::string& type, bool is_fraction, std::size_t input, std::size_t element) {
  const auto step = static_cast<double>((element * 37 + input * 11 + 5) % 23);
  if (type == "float") return is_fraction ? (step + 1) / 24 : (step - 11) / 8 + 0.03;
  if (type == "bool") return std::fmod(step, 2);
  return type == "uint8" ? step * 11 : step - 11;
}

struct TypeCodes {
  ::onnx::TensorProto::DataType onnx;
  OperandCode operand;
};

TypeCodes codes_of(const std::string& type) {
  using Proto = ::onnx::TensorProto;
  using enum OperandCode;
  static const std::map<std::string, TypeCodes> kCodes{
      {"float", {Proto::FLOAT, kTensorFloat32}}, {"uint8", {Proto::UINT8, kTensorUint8}},
      {"int8", {Proto::INT8, kTensorInt8}},      {"uint16", {Proto::UINT16, kTensorUint16}},
      {"int16", {Proto::INT16, kTensorInt16}},   {"int32", {Proto::INT32, kTensorInt32}},
      {"int64", {Proto::INT64, kTensorInt64}},   {"bool", {Proto::BOOL, kTensorBool8}}};
  return kCodes.at(type);
}

template <class Message>
Message parsed(const std::string& text) {
  Message message;
  const auto status = ::onnx::OnnxParser::Parse(message, text.c_str());
  if (!status.IsOK()) throw std::invalid_argument(status.ErrorMessage());
  return message;
}

// Older parsers take no empty names, so each is written as _ first.
std::string with_placeholders(const std::string& nodes) {
  std::string text;
  for (const char letter : nodes) {
    if (letter == ',' && (text.ends_with(',') || text.ends_with('('))) text += '_';
    text += letter;
  }
  return text;
}

void remove_placeholders(google::protobuf::RepeatedPtrField<::onnx::NodeProto>& nodes) {
  for (::onnx::NodeProto& node : nodes) {
    for (auto* names : {node.mutable_input(), node.mutable_output()}) {
      for (std::string& name : *names) {
        if (name == "_") name.clear();
      }
    }
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const OnnxArray& array) {
  return out << array.type << to_string(array.shape) << " = " << testing::PrintToString(array.numbers);
}

OnnxArray parse_array(std::string_view text) {
  const std::size_t open = text.find('[');
  const std::size_t close = text.find(']');
  OnnxArray array{std::string(text.substr(0, open))};
  for (const std::string& size : split_at(',', text.substr(open + 1, close - open - 1)))
    array.shape.push_back(std::stoul(size));
  if (!text.substr(close).starts_with("]=")) return array;
  for (const std::string& number : split_at(',', text.substr(close + 2)))
    array.numbers.push_back(std::stod(number));
  return array;
}

testing::Matcher<const OnnxArray&> is_onnx_array(std::string_view text) {
  const OnnxArray expected = parse_array(text);
  std::vector<testing::Matcher<double>> numbers;
  for (const double number : expected.numbers) {
    numbers.push_back(
        testing::NanSensitiveDoubleNear(number, std::isfinite(number) ? 2e-5 * (1 + std::abs(number)) : 0));
  }
  return testing::FieldsAre(expected.type, expected.shape, testing::ElementsAreArray(numbers));
}

OnnxModel::OnnxModel(std::string_view text) : proto_(std::make_unique<::onnx::ModelProto>()) {
  const std::vector<std::string> parts = split_at('|', text);
  proto_->set_ir_version(8);
  proto_->add_opset_import()->set_version(std::stoi(parts.at(0)));
  ::onnx::GraphProto& graph = *proto_->mutable_graph();
  graph = parsed<::onnx::GraphProto>("main () => () {" + with_placeholders(parts.at(2)) + "}");
  remove_placeholders(*graph.mutable_node());
  for (std::size_t at = 3; at < parts.size(); ++at)
    *proto_->add_functions() = parsed<::onnx::FunctionProto>(parts[at]);
  for (const ::onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.output()) {
      if (name.starts_with('y')) graph.add_output()->set_name(name);
    }
  }

  const std::vector<std::string> inputs = split_at(' ', parts.at(1));
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const std::string name = inputs[at].substr(0, inputs[at].find(':'));
    OnnxArray array = parse_array(inputs[at].substr(name.size() + 1));
    while (array.numbers.size() < source::element_count(array.shape)) {
      array.numbers.push_back(
          generated_number(array.type, inputs[at].ends_with('+'), at, array.numbers.size()));
    }
    const TypeCodes codes = codes_of(array.type);
    if (std::isupper(name.front()) != 0) {
      ::onnx::TensorProto& constant = *graph.add_initializer();
      constant.set_name(name);
      constant.set_data_type(codes.onnx);
      for (const std::uint32_t size : array.shape) constant.add_dims(size);
      const std::vector<std::byte> bytes =
          cpu::Tensor::from_numbers({codes.operand, array.shape}, array.numbers).bytes;
      constant.set_raw_data(bytes.data(), bytes.size());
      continue;
    }
    ::onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    ::onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(codes.onnx);
    ::onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const std::uint32_t size : array.shape) shape.add_dim()->set_dim_value(size);
    inputs_.push_back(std::move(array));
  }
}

OnnxModel::~OnnxModel() = default;

void OnnxModel::open_dimension(int input, int axis, const std::string& name) {
  auto& type = *proto_->mutable_graph()->mutable_input(input)->mutable_type()->mutable_tensor_type();
  type.mutable_shape()->mutable_dim(axis)->set_dim_param(name);
}

std::string OnnxModel::make_external(int constant, const std::string& location, std::size_t offset) {
  ::onnx::TensorProto& tensor = *proto_->mutable_graph()->mutable_initializer(constant);
  std::string bytes = tensor.raw_data();
  tensor.clear_raw_data();
  tensor.set_data_location(::onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", location}, {"offset", std::to_string(offset)}}) {
    ::onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return bytes;
}

std::filesystem::path OnnxModel::write() const {
  return folder_.write("model.onnx", proto_->SerializeAsString());
}

LoadedModel OnnxModel::lower(source::Target target) const { return source::lower_graph(read(), target); }

std::vector<OnnxArray> OnnxModel::run(source::Target target) const {
  const LoadedModel loaded = lower(target);
  if (!loaded.custom_operators.empty()) throw std::runtime_error(loaded.custom_operators.front());
  std::vector<cpu::Tensor> inputs;
  for (const OperandIndex index : loaded.model->inputs) {
    const OperandType& type = loaded.model->operands[index].type;
    std::vector<double> numbers =
        inputs.size() < inputs_.size() ? inputs_[inputs.size()].numbers : std::vector<double>();
    numbers.resize(type.elements());
    inputs.push_back(cpu::Tensor::from_numbers(type, numbers));
  }
  const Result<std::vector<cpu::Tensor>> results = cpu::evaluate(loaded.model, inputs);
  if (!results.ok()) throw std::runtime_error(std::string(results.status().message()));

  const source::Subgraph& graph = loaded.graph->main();
  std::vector<OnnxArray> outputs;
  for (std::size_t at = 0; at < loaded.outputs.size(); ++at) {
    const source::Tensor& tensor = graph.tensors[graph.outputs[at]];
    const bool has_own_shape = tensor.has_run_time_shape && !loaded.outputs[at].is_scalar;
    OnnxArray array{std::string(name_of(tensor.type)),
                    has_own_shape ? (*results)[at].type.dimensions : tensor.shape, (*results)[at].numbers()};
    if (source::element_count(array.shape) == 0) array.numbers.clear();
    outputs.push_back(std::move(array));
  }
  return outputs;
}

std::string OnnxModel::refusal() const {
  try {
    read();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "The model was accepted.";
  return {};
}

std::vector<RecordedCase> recorded_cases(std::string_view file) {
  std::vector<RecordedCase> cases;
  std::istringstream lines(read_text(source_folder() / "tests/emulator/onnx" / file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ")) {
      cases.back().lines.push_back(line.substr(2));
    } else if (!line.empty() && !line.starts_with('#')) {
      cases.push_back({line});
    }
  }
  return cases;
}

std::vector<std::string_view> operation_names(const LoadedModel& loaded) {
  std::vector<std::string_view> names;
  for (const Operation& operation : loaded.model->operations) names.push_back(name_of(operation.code));
  return names;
}

}  // namespace nnemu::test
