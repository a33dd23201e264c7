#include "emulator/scenario/models/stream_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/input/text.h"
#include "emulator/models/npy.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

const OperandType& port_type(const LoadedModel& model, std::size_t port) {
  return model.model->operands[model.model->inputs[port]].type;
}

std::string describe_port(const LoadedModel& model, std::size_t port) {
  const std::string& name = model.inputs[port].name;
  return "input " + (name.empty() ? std::to_string(port) : in_quotes(name));
}

std::vector<std::string_view> port_names(const LoadedModel& model) {
  std::vector<std::string_view> names;
  names.reserve(model.inputs.size());
  for (const LoadedModel::Port& port : model.inputs) names.push_back(port.name);
  return names;
}

bool names_file(const Node& node) {
  return node.is_scalar() && !parse_number(node.text) && !parse_flag(node.text);
}

void check_port_sizes(const LoadedModel& model, const Node& stream, bool random) {
  std::size_t bytes = 0;
  for (std::size_t port = 0; port < model.inputs.size(); ++port) {
    const OperandType& type = port_type(model, port);
    if (random && !type.has_known_size()) {
      stream.fail(fmt::format("random values cannot be made for {}, whose shape {} is not fully known",
                              describe_port(model, port), to_string(type.dimensions)),
                  "Give the stream 'inputs', or state the shape; a .tflite model takes 'input_shapes'.");
    }
    bytes += type.bytes();
  }
  if (bytes > kMaxTensorBytes) {
    stream.fail(fmt::format("the model's inputs are larger than {}", to_string(Bytes{kMaxTensorBytes})),
                "Check their shapes.");
  }
}

std::vector<const Node*> values_by_name(const Node& inputs, const LoadedModel& model) {
  std::map<std::string_view, std::size_t> ports;
  for (std::size_t port = 0; port < model.inputs.size(); ++port) ports.emplace(model.inputs[port].name, port);
  std::vector<const Node*> values(model.inputs.size());
  for (const auto& [key, value] : inputs.entries) {
    const auto found = ports.find(key->text);
    if (found == ports.end())
      key->fail("the model has no input called " + in_quotes(key->text),
                suggest(key->text, port_names(model)));
    values[found->second] = value.get();
  }
  if (const auto missing = std::ranges::find(values, nullptr); missing != values.end()) {
    inputs.fail(describe_port(model, missing - values.begin()) + " has no value",
                "Give every input, or none for random values.");
  }
  return values;
}

std::vector<const Node*> values_in_order(const Node& inputs, const LoadedModel& model) {
  std::vector<const Node*> values = inputs.as_list();
  if (values.size() == model.inputs.size()) return values;
  const auto is_number = [](const Node* value) { return value->is_scalar() && !names_file(*value); };
  if (model.inputs.size() == 1 && !values.empty() && std::ranges::all_of(values, is_number)) return {&inputs};
  inputs.fail(fmt::format("'inputs' lists {}, but the model takes {}: {}", values.size(), model.inputs.size(),
                          listing(port_names(model))),
              "Give a .npy file or a list of numbers for each, as in [a.npy, [1, 2, 3]].");
}

// Empty unless every value is a file.
std::string files_key(const std::vector<const Node*>& values, const LoadedModel& model) {
  std::string key;
  for (std::size_t port = 0; port < values.size(); ++port) {
    const OperandType& type = port_type(model, port);
    if (!names_file(*values[port]) || type.channels) return {};
    key += fmt::format("{} {} {} {} {} {}", to_string(type), type.scale, type.zero_point,
                       model.inputs[port].is_int64, model.inputs[port].is_scalar, Path::read(*values[port]));
    key += '\0';
  }
  return key;
}

}  // namespace

ModelCache::Inputs read_stream_inputs(const Node* inputs, const LoadedModel& model, const Node& stream,
                                      ModelCache& cache) {
  check_port_sizes(model, stream, inputs == nullptr);
  if (!inputs) return nullptr;
  const std::vector<const Node*> values =
      inputs->is_mapping() ? values_by_name(*inputs, model) : values_in_order(*inputs, model);
  const auto load = [&] {
    std::vector<cpu::Tensor> tensors;
    for (std::size_t port = 0; port < values.size(); ++port) {
      const Node& value = *values[port];
      const OperandType& type = port_type(model, port);
      tensors.push_back(names_file(value)
                            ? read_npy(Path::read(value), type, model.inputs[port], value.where())
                            : read_numbers(value, type, describe_port(model, port)));
    }
    return tensors;
  };
  const std::string key = files_key(values, model);
  return key.empty() ? std::make_shared<const std::vector<cpu::Tensor>>(load()) : cache.inputs(key, load);
}

}  // namespace nnemu::reader
