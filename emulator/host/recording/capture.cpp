#include "emulator/host/recording/capture.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <span>
#include <stdexcept>
#include <system_error>

#include "emulator/models/lowering/lower.h"
#include "emulator/models/nnapi/file.h"
#include "emulator/models/npy.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/values/difference.h"
#include "runtime/core/format.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

void write_captured_file(const std::filesystem::path& path, const std::string& contents) {
  std::ofstream file(path, std::ios::binary);
  file.write(contents.data(), std::ssize(contents));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "the program could not write a file");
}

std::string hash_as_text(std::span<const std::byte> bytes) {
  return fmt::format("{:016x}", position(hash_of(bytes)));
}

// An input that is omitted, or is in a driver's memory, has no bytes to read.
std::vector<std::string> encode_execution_inputs(const Execution& execution) {
  const Model& model = *execution.compilation().model();
  std::vector<std::string> files;
  for (const Value& input : execution.inputs()) {
    const OperandType& declared = model.operands[model.inputs[files.size()]].type;
    if (input.data == nullptr || is_extension(declared.code)) return {};
    files.push_back(encode_npy(snapshot(declared, input, input.data), {}));
  }
  return files;
}

}  // namespace

CapturedModel describe_for_capture(const Execution& execution, Mode mode, bool has_inputs_ready) {
  const Compilation& compilation = execution.compilation();
  CapturedModel model{".nnapi", [&compilation] { return encode_nnapi_file(*compilation.model()); }};
  if (has_inputs_ready) model.encode_inputs = [&execution] { return encode_execution_inputs(execution); };

  FlowMapping& keys = model.stream_keys;
  keys.add("framework", name_of(Framework::kNnapi));
  keys.add_each("devices", compilation.named_devices(),
                [](const Connection* device) { return yaml_string(device->name()); });
  if (mode != Mode::kSync) keys.add("mode", name_of(mode));
  if (compilation.preference() != Preference::kFastSingleAnswer)
    keys.add("preference", name_of(compilation.preference()));
  add_compilation_keys(keys, compilation.priority(), compilation.cache());
  const ExecutionSettings& settings = execution.settings();
  if (settings.timeout != Duration::zero()) keys.add("timeout", to_yaml(settings.timeout));
  if (settings.loop_timeout != kDefaultLoopTimeout) keys.add("loop_timeout", to_yaml(settings.loop_timeout));
  const auto is_in_device_memory = [](const Value& value) { return value.memory && value.memory->buffer(); };
  if (std::ranges::any_of(execution.inputs(), is_in_device_memory))
    keys.add("memory", name_of(MemoryPlace::kDevice));
  return model;
}

std::vector<std::string> encode_graph_inputs(std::span<const CapturedInput> inputs) {
  constexpr source::Target kTarget = source::Target::kInternal;
  std::vector<std::string> files;
  for (const auto& [tensor, bytes] : inputs) {
    const OperandType type = source::boundary_type(tensor, kTarget);
    const bool is_numeric = tensor.type < source::ElementType::kString;
    if (!is_numeric || (tensor.elements() != 0 && bytes.size() != type.bytes())) return {};
    files.push_back(encode_npy({type, {bytes.begin(), bytes.end()}}, source::port_of(tensor, kTarget)));
  }
  return files;
}

void add_compilation_keys(FlowMapping& stream_keys, Priority priority,
                          const std::optional<CacheSettings>& cache) {
  if (priority != Priority::kMedium) stream_keys.add("priority", name_of(priority));
  if (cache) stream_keys.add("cache", "token-" + hash_as_text(std::as_bytes(std::span(cache->token))));
}

std::string shape_as_yaml(const Dimensions& shape) {
  std::string sizes;
  for (const std::uint32_t size : shape) sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", size);
  return "[" + sizes + "]";
}

void Capture::add(const Origin& origin, const CapturedModel& model) {
  if (has_failed_) return;
  try {
    if (!model.problem.empty()) throw std::runtime_error(model.problem);
    std::string& file = model_files_[origin.client];
    if (file.empty()) file = save_model(model);
    const std::string model_keys = model.model_keys.text();
    const std::string stream_keys = model.stream_keys.text();
    const std::string sample = save_sample(model, samples_[{origin.client, model_keys + stream_keys}]);
    events_.send(ExecutionCaptured{origin, file, model_keys, stream_keys, sample});
  } catch (const std::runtime_error& error) {
    has_failed_ = true;
    events_.send(ExecutionCaptured{.origin = origin, .problem = error.what()});
  }
}

// The file is named after its contents, so a model is saved once however many times it is compiled.
std::string Capture::save_model(const CapturedModel& model) {
  const std::string contents = model.encode_model();
  std::string name = hash_as_text(std::as_bytes(std::span(contents))).append(model.extension);
  if (std::filesystem::exists(folder_ / name)) return name;
  const std::filesystem::path unfinished = folder_ / unused_name();
  write_captured_file(unfinished, contents);
  std::filesystem::rename(unfinished, folder_ / name);
  return name;
}

// Returns the name of the sample's folder, or nothing if no sample was saved.
std::string Capture::save_sample(const CapturedModel& model, SampleTotals& totals) {
  if (!model.encode_inputs || totals.count >= kMaxSamples || totals.bytes >= kMaxSampleBytes) return {};
  const std::vector<std::string> files = model.encode_inputs();
  if (files.empty()) return {};
  std::string name = unused_name();
  std::filesystem::create_directory(folder_ / name);
  for (std::size_t at = 0; at < files.size(); ++at) {
    write_captured_file(folder_ / name / fmt::format("input_{}.npy", at), files[at]);
    totals.bytes += files[at].size();
  }
  ++totals.count;
  return name;
}

// An earlier process of the command may have had the same id.
std::string Capture::unused_name() {
  std::string name;
  do {
    name = fmt::format("{}-{}", ::getpid(), ++names_used_);
  } while (std::filesystem::exists(folder_ / name));
  return name;
}

}  // namespace nnemu
