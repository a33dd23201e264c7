#include "emulator/scenario/models/stream_inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/npy.h"
#include "emulator/scenario/models/sample_folder.h"
#include "emulator/scenario/models/tensor.h"
#include "emulator/scenario/quantities.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

// In this file, a port is the position of one of the model's inputs.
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
  // For a model with one input, a flat list of numbers is that input's value, not one value for each input.
  if (model.inputs.size() == 1 && !values.empty() && std::ranges::all_of(values, is_number)) return {&inputs};
  inputs.fail(fmt::format("'inputs' lists {}, but the model takes {}: {}", values.size(), model.inputs.size(),
                          listing(port_names(model))),
              "Give a .npy file, a folder of them or a list of numbers for each, as in [a.npy, [1, 2, 3]].");
}

bool names_folder(const Node& node) {
  std::error_code error;
  return names_file(node) && std::filesystem::is_directory(Path::read(node), error);
}

// Where the values of one input come from.
struct PortSource {
  const Node* node = nullptr;
  std::vector<SampleFile> samples;  // If it is empty, the node gives one value, which every sample shares.
};

std::vector<PortSource> find_sources(const Node& inputs, const LoadedModel& model) {
  std::vector<PortSource> sources;
  if (model.inputs.size() > 1 && names_folder(inputs)) {
    for (std::vector<SampleFile>& files : samples_of_all_inputs(inputs, model))
      sources.push_back({&inputs, std::move(files)});
    return sources;
  }
  for (const Node* value :
       inputs.is_mapping() ? values_by_name(inputs, model) : values_in_order(inputs, model))
    sources.push_back(
        {value, names_folder(*value) ? samples_of_one_input(*value) : std::vector<SampleFile>()});
  return sources;
}

// Samples of different inputs are paired by file name, so that one missing file cannot shift all later pairs.
void require_same_samples(const PortSource& first, const PortSource& second) {
  const auto name = [](const SampleFile& file) { return to_lower(file.name); };
  const auto [in_first, in_second] = std::ranges::mismatch(first.samples, second.samples, {}, name, name);
  if (in_first == first.samples.end() && in_second == second.samples.end()) return;
  const bool second_lacks_it = in_second == second.samples.end() ||
                               (in_first != first.samples.end() && name(*in_first) < name(*in_second));
  const Node& lacking = second_lacks_it ? *second.node : *first.node;
  lacking.fail(
      fmt::format("the folder {} has no sample {}, which another input's folder has", in_quotes(lacking.text),
                  in_quotes((second_lacks_it ? in_first : in_second)->name)),
      "Give the files of one sample the same name in every folder.");
}

// Returns null if no input names a folder.
std::shared_ptr<const InputSamples> list_samples(const std::vector<PortSource>& sources) {
  const PortSource* first = nullptr;
  InputSamples samples;
  for (const PortSource& source : sources) {
    if (source.samples.empty()) continue;
    if (first == nullptr) first = &source;
    require_same_samples(*first, source);
    samples.folders.push_back(Path::read(*source.node));
  }
  if (first == nullptr) return nullptr;
  for (const SampleFile& file : first->samples) samples.names.push_back(file.name);
  return std::make_shared<const InputSamples>(std::move(samples));
}

cpu::Tensor read_value(const PortSource& source, std::size_t sample, const LoadedModel& model,
                       std::size_t port) {
  const Node& node = *source.node;
  const OperandType& type = port_type(model, port);
  if (!names_file(node)) return read_numbers(node, type, describe_port(model, port));
  const std::filesystem::path file =
      source.samples.empty() ? std::filesystem::path(Path::read(node)) : source.samples[sample].path;
  return read_npy(file, type, model.inputs[port], node.where());
}

// Returns the cache key of these inputs. It is empty, meaning not cached, unless every value is a file or a
// folder.
std::string files_key(const std::vector<PortSource>& sources, const LoadedModel& model) {
  std::string key;
  for (std::size_t port = 0; port < sources.size(); ++port) {
    const OperandType& type = port_type(model, port);
    const PortSource& source = sources[port];
    if (!names_file(*source.node) || type.channels) return {};
    key += fmt::format("{} {} {} {} {} {}", to_string(type), type.scale, type.zero_point,
                       model.inputs[port].is_int64, model.inputs[port].is_scalar, Path::read(*source.node));
    key += '\0';
    for (const SampleFile& file : source.samples) key.append(file.path.string()).push_back('\0');
  }
  return key;
}

}  // namespace

StreamInputs read_stream_inputs(const Node* inputs, const LoadedModel& model, const Node& stream,
                                ModelCache& cache) {
  check_port_sizes(model, stream, inputs == nullptr);
  if (!inputs) return {};
  const std::vector<PortSource> sources = find_sources(*inputs, model);
  const std::shared_ptr<const InputSamples> samples = list_samples(sources);
  const auto load = [&] {
    std::vector<cpu::Tensor> tensors;
    std::size_t bytes = 0;
    for (std::size_t sample = 0; sample < (samples ? samples->names.size() : 1); ++sample) {
      for (std::size_t port = 0; port < sources.size(); ++port)
        bytes += tensors.emplace_back(read_value(sources[port], sample, model, port)).bytes.size();
      if (samples && bytes > kMaxTensorBytes) {
        inputs->fail("the samples are together larger than " + to_string(Bytes{kMaxTensorBytes}),
                     fmt::format("Keep at most {} of them, or divide them among several streams.", sample));
      }
    }
    return tensors;
  };
  const std::string key = files_key(sources, model);
  return {key.empty() ? std::make_shared<const std::vector<cpu::Tensor>>(load()) : cache.inputs(key, load),
          samples};
}

}  // namespace nnemu::reader
