#include "emulator/models/onnx/file.h"

#include <google/protobuf/arena.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>
#include <set>
#include <span>
#include <utility>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/graph/shapes.h"
#include "emulator/models/onnx/external_data.h"
#include "emulator/models/onnx/newer_fields.pb.h"

namespace nnemu::source::onnx {
namespace {

using google::protobuf::Arena;

// Two bytes of a file can ask for a message of 250 bytes, so the parser's memory is limited. Protobuf's
// allocation hook is a plain function, so what is left has to be kept outside the arena.
thread_local std::size_t message_memory_left = 0;

void* allocate_messages(std::size_t bytes) {
  if (bytes > message_memory_left) too_large("it holds far more messages than a file of its size should");
  message_memory_left -= bytes;
  return ::operator new(bytes);
}

std::shared_ptr<Arena> make_limited_arena(std::size_t file_bytes) {
  message_memory_left = kMaxMessageMemory + 16 * file_bytes;
  google::protobuf::ArenaOptions options;
  options.block_alloc = allocate_messages;
  options.block_dealloc = [](void* block, std::size_t /*bytes*/) { ::operator delete(block); };
  return std::make_shared<Arena>(options);
}

template <class Message>
Message* new_message(Arena& arena) {
  return static_cast<Message*>(Message::default_instance().New(&arena));
}

const proto::ModelProto& parse(std::string_view contents, Arena& arena, const SourceLocation& file) {
  if (contents.starts_with("version https://git-lfs")) {
    throw InputError(file, "this is a Git LFS pointer, not the model itself",
                     "Fetch it with `git lfs pull`.");
  }
  if (contents.size() > kMaxProtobufBytes) {
    throw InputError(file, "the model is larger than 2 GiB, which no .onnx file can be",
                     "Export it with its weights as external data.");
  }
  auto* model = new_message<proto::ModelProto>(arena);
  if (!model->ParseFromArray(contents.data(), static_cast<int>(contents.size())) || !model->has_graph()) {
    throw InputError(file,
                     contents.empty() ? "the model file is empty"
                                      : "this is not an ONNX model, or it is truncated or damaged",
                     "Export or download it again.");
  }
  return *model;
}

std::string domain_of(const std::string& domain) { return domain == "ai.onnx" ? std::string() : domain; }

template <class List>
Opsets opsets_of(const List& imports) {
  Opsets opsets;
  for (const proto::OperatorSetIdProto& import : imports) {
    opsets[domain_of(import.domain())] = static_cast<std::int32_t>(
        std::clamp<std::int64_t>(import.version(), 0, std::numeric_limits<std::int32_t>::max()));
  }
  return opsets;
}

template <class List>
Dimensions shape_of(const List& sizes) {
  Dimensions shape;
  for (const std::int64_t size : sizes) shape.push_back(to_size(size));
  return shape;
}

// Returns the bytes that the elements of a tensor take when they are packed.
std::size_t packed_bytes(const Tensor& tensor) {
  check_size({OperandCode::kTensorBool8, tensor.shape});
  return (element_count(tensor.shape) * bits_of(tensor.type) + 7) / 8;
}

// A typed list may hold narrower elements than its own, each in the low bytes of an entry.
template <class List>
std::shared_ptr<const Constant> narrowed(const List& numbers, ElementType type) {
  const std::size_t entry = sizeof(typename List::value_type);
  const std::size_t width = std::clamp<std::size_t>(bits_of(type) / 8, 1, entry);
  std::vector<std::byte> bytes(numbers.size() * width);
  for (int at = 0; at < numbers.size(); ++at) std::memcpy(&bytes[at * width], &numbers[at], width);
  return Constant::of(std::move(bytes));
}

ValueDescription value_of(const proto::ValueInfoProto& info) {
  ValueDescription value{.name = info.name()};
  if (!info.type().has_tensor_type()) {
    if (info.has_type() && info.type().ByteSizeLong() > 0) value.type = ElementType::kOther;
    return value;
  }
  const proto::TypeProto::Tensor& type = info.type().tensor_type();
  value.type = element_type_of(type.elem_type());
  if (!type.has_shape()) return value;
  if (std::cmp_greater(type.shape().dim_size(), kMaxRank)) {
    too_large("{} has {} dimensions; the limit is {}", in_quotes(info.name()), type.shape().dim_size(),
              kMaxRank);
  }
  value.shape.emplace();
  for (const proto::TensorShapeProto::Dimension& dimension : type.shape().dim()) {
    // Some exporters write -1 for an open dimension.
    const bool is_fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    value.shape->push_back(
        {is_fixed ? std::optional(dimension.dim_value()) : std::nullopt, dimension.dim_param()});
  }
  return value;
}

// Converts the messages of one file. Weights stay where the parser put them.
class MessageReader {
 public:
  MessageReader(const std::filesystem::path& file, std::size_t file_bytes, std::shared_ptr<Arena> arena)
      : arena_(std::move(arena)), external_(file), budget_(file_bytes) {}

  const ExternalData& external_data() const { return external_; }

  ModelDescription model_of(const proto::ModelProto& message) {
    ModelDescription model{.opsets = opsets_of(message.opset_import())};
    for (const proto::FunctionProto& function : message.functions()) function_names_.insert(function.name());
    for (const proto::FunctionProto& function : message.functions())
      model.functions.push_back(function_of(function));
    model.graph = graph_of(message.graph());
    return model;
  }

 private:
  // Parses the message again as `Newer`, to read fields that ONNX added after the schema that nnemu is built
  // with.
  template <class Newer>
  const Newer& newer_fields_of(const google::protobuf::MessageLite& message) {
    auto* fields = new_message<Newer>(*arena_);
    if (!fields->ParseFromString(message.SerializeAsString()))
      invalid("a function or a call of one is damaged");
    return *fields;
  }

  FunctionDescription function_of(const proto::FunctionProto& message) {
    budget_.use_operands(1 + message.input_size() + message.output_size());
    const auto& newer = newer_fields_of<proto::NewerFunctionFields>(message);
    FunctionDescription function{.domain = domain_of(message.domain()),
                                 .name = message.name(),
                                 .overload = newer.overload(),
                                 .defaults = attributes_of(newer.attribute_defaults()),
                                 .opsets = opsets_of(message.opset_import())};
    for (const std::string& name : message.input()) function.body.inputs.push_back({name});
    for (const std::string& name : message.output()) function.body.outputs.push_back({name});
    for (const proto::NodeProto& node : message.node()) function.body.nodes.push_back(node_of(node));
    return function;
  }

  GraphDescription graph_of(const proto::GraphProto& message) {
    if (++depth_ > kMaxNesting + 1)
      too_large("control flow is nested deeper than the limit of {}", kMaxNesting);
    budget_.use_operands(std::size_t{1} + message.input_size() + message.output_size() +
                         message.value_info_size());
    GraphDescription graph{.name = message.name()};
    for (const proto::TensorProto& tensor : message.initializer())
      graph.constants.push_back(tensor_of(tensor));
    for (const proto::SparseTensorProto& tensor : message.sparse_initializer())
      graph.constants.push_back(dense_tensor_of(tensor));
    for (const proto::ValueInfoProto& value : message.input()) graph.inputs.push_back(value_of(value));
    for (const proto::ValueInfoProto& value : message.output()) graph.outputs.push_back(value_of(value));
    for (const proto::ValueInfoProto& value : message.value_info())
      graph.inner_values.push_back(value_of(value));
    for (const proto::NodeProto& node : message.node()) graph.nodes.push_back(node_of(node));
    --depth_;
    return graph;
  }

  NodeDescription node_of(const proto::NodeProto& message) {
    budget_.use_operands(std::size_t{1} + message.input_size() + message.output_size());
    NodeDescription node{.operator_name = message.op_type(),
                         .inputs = {message.input().begin(), message.input().end()},
                         .outputs = {message.output().begin(), message.output().end()},
                         .attributes = attributes_of(message.attribute()),
                         .domain = domain_of(message.domain()),
                         .name = message.name()};
    if (function_names_.contains(node.operator_name))
      node.overload = newer_fields_of<proto::NewerNodeFields>(message).overload();
    return node;
  }

  Attributes attributes_of(const google::protobuf::RepeatedPtrField<proto::AttributeProto>& messages) {
    Attributes attributes;
    for (const proto::AttributeProto& message : messages) {
      budget_.allocate(sizeof(Attribute));
      attributes[message.name()] = std::make_shared<const Attribute>(attribute_of(message));
    }
    return attributes;
  }

  Attribute attribute_of(const proto::AttributeProto& message) {
    using Kind = proto::AttributeProto;
    if (!message.ref_attr_name().empty()) return AttributeReference{message.ref_attr_name()};
    switch (message.type()) {
      case Kind::INT:
        return std::vector<std::int64_t>{message.i()};
      case Kind::INTS:
        return std::vector<std::int64_t>(message.ints().begin(), message.ints().end());
      case Kind::FLOAT:
        return std::vector<float>{message.f()};
      case Kind::FLOATS:
        return std::vector<float>(message.floats().begin(), message.floats().end());
      case Kind::STRING:
        return std::vector<std::string>{message.s()};
      case Kind::STRINGS:
        return std::vector<std::string>(message.strings().begin(), message.strings().end());
      case Kind::TENSOR:
        return tensor_of(message.t());
      case Kind::SPARSE_TENSOR:
        return dense_tensor_of(message.sparse_tensor());
      case Kind::GRAPH:
        return std::make_shared<const GraphDescription>(graph_of(message.g()));
      default:
        return {};
    }
  }

  Tensor tensor_of(const proto::TensorProto& message) {
    budget_.use_operands(1);
    try {
      Tensor tensor{
          .name = message.name(), .type = element_type_of(message.data_type()), .origin = Origin::kStored};
      if (tensor.type == ElementType::kUndeclared) invalid("it has no element type");
      tensor.declared_shape = tensor.shape = shape_of(message.dims());
      const std::size_t bytes = packed_bytes(tensor);
      if (bytes == 0 || tensor.type == ElementType::kString || tensor.type == ElementType::kOther) {
        tensor.data = Constant::copy_of({});  // Nothing is ever computed from these.
        return tensor;
      }
      if (message.data_location() == proto::TensorProto::EXTERNAL) {
        ExternalData::Keys keys;
        for (const proto::StringStringEntryProto& entry : message.external_data())
          keys[entry.key()] = entry.value();
        tensor.is_external = true;
        tensor.data = external_.find(keys, bytes);
        if (!tensor.data) tensor.missing_file = shown_name(keys["location"]);
        return tensor;
      }
      tensor.data = data_of(message, tensor.type);
      if (tensor.data->bytes().size() != bytes) {
        invalid("it holds {} bytes, but {} values of shape {} need {}", tensor.data->bytes().size(),
                name_of(tensor.type), to_string(tensor.shape), bytes);
      }
      return tensor;
    } catch (const InvalidModel& error) {
      invalid("tensor {}: {}", in_quotes(message.name()), error.what());
    }
  }

  std::shared_ptr<const Constant> data_of(const proto::TensorProto& message, ElementType type) const {
    const auto in_place = [&](const auto& list) {
      return Constant::view_of(std::as_bytes(std::span(list.data(), list.size())), arena_);
    };
    if (!message.raw_data().empty()) return in_place(message.raw_data());
    if (message.float_data_size() > 0) return in_place(message.float_data());
    if (message.double_data_size() > 0) return in_place(message.double_data());
    if (message.int64_data_size() > 0) return in_place(message.int64_data());
    return message.uint64_data_size() > 0 ? narrowed(message.uint64_data(), type)
                                          : narrowed(message.int32_data(), type);
  }

  // Each value has either its position in the flattened tensor, or its coordinates.
  Tensor dense_tensor_of(const proto::SparseTensorProto& message) {
    Tensor tensor = tensor_of(message.values());
    const Tensor indices = tensor_of(message.indices());
    const std::size_t count = element_count(tensor.shape);
    tensor.declared_shape = tensor.shape = shape_of(message.dims());
    const std::size_t bytes = packed_bytes(tensor);
    const Dimensions bounds =
        indices.rank() == 2 ? tensor.shape : Dimensions{extent(tensor.shape, 0, tensor.rank())};
    const std::size_t width = bits_of(tensor.type) / 8;
    if (!tensor.data || !indices.data) {
      tensor.data = nullptr;
      if (!indices.data) tensor.missing_file = indices.missing_file;
      return tensor;
    }
    if (indices.type != ElementType::kInt64 || element_count(indices.shape) != count * bounds.size() ||
        tensor.data->bytes().size() != count * width || width == 0) {
      invalid("sparse tensor {} does not have an int64 index for each value", in_quotes(tensor.name));
    }
    budget_.allocate(bytes);
    std::vector<std::byte> dense(bytes);
    const std::byte* next_index = indices.data->bytes().data();
    for (std::size_t at = 0; at < count; ++at) {
      std::size_t offset = 0;
      for (const std::uint32_t bound : bounds) {
        std::uint64_t index = 0;
        std::memcpy(&index, next_index, sizeof(index));
        next_index += sizeof(index);
        if (index >= bound)
          invalid("sparse tensor {} has an index outside its shape", in_quotes(tensor.name));
        offset = offset * bound + index;
      }
      std::memcpy(&dense[offset * width], &tensor.data->bytes()[at * width], width);
    }
    tensor.data = Constant::of(std::move(dense));
    return tensor;
  }

  std::shared_ptr<Arena> arena_;
  ExternalData external_;
  Budget budget_;
  std::set<std::string> function_names_;
  std::size_t depth_ = 0;
};

}  // namespace

ModelDescription read_description(const std::filesystem::path& file, const SourceLocation& where) {
  const MappedFile mapped(file, "model", kMaxFileBytes, where);
  const std::size_t size = mapped.bytes().size();
  const std::shared_ptr<Arena> arena = make_limited_arena(size);
  MessageReader reader(file, size, arena);
  ModelDescription model = reader.model_of(parse(mapped.text(), *arena, {file.string()}));
  model.file = file.string();
  model.file_bytes = size + reader.external_data().mapped_bytes();

  return model;
}

}  // namespace nnemu::source::onnx
