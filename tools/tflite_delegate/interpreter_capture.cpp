#include "tools/tflite_delegate/interpreter_capture.h"

#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/tflite_delegate/live_graph.h"

namespace nnemu::tflite {
namespace {

// Returns the readable memory around an address, as far as it belongs to the same file or to none.
std::string_view mapping_around(const char* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintmax_t inode = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t from = 0;
    std::uintptr_t to = 0;
    std::uintmax_t file = 0;
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " r%*s %*s %*s %ju", &from, &to, &file) != 3)
      continue;
    if (from != end || file != inode) {
      if (wanted < end) break;
      start = from;
    }
    end = to;
    inode = file;
  }
  if (wanted < start || wanted >= end) return {};
  return {address - (wanted - start), end - start};
}

}  // namespace

InterpreterCapture::InterpreterCapture(const abi::Context& context) {
  std::vector<TensorAddresses> tensors;
  const char* inside = nullptr;
  for (const abi::Tensor& tensor : std::span(context.tensors, context.tensor_count)) {
    tensors.push_back(
        {tensor.name, tensor.allocation_type == abi::Allocation::kConstant ? tensor.data : nullptr});
    if (inside != nullptr) continue;
    // A tensor that has no name in the file has an empty one that belongs to TFLite.
    const bool has_name = tensor.name != nullptr && *tensor.name != '\0';
    inside = has_name ? tensor.name : reinterpret_cast<const char*>(tensors.back().data);
  }
  if (const std::string_view memory = mapping_around(inside); !memory.empty())
    file_ = find_file_in_memory(memory, inside - memory.data(), tensors);
}

void InterpreterCapture::add_to(DelegatedGraph& graph, const abi::Context& context, Inputs inputs) const {
  if (file_ && !file_->is_entry) return;
  if (!file_)
    return graph.capture(
        {.problem = "its interpreter's .tflite file was not found in the program's memory. That needs a "
                    "model that was loaded from such a file, and has a named tensor or a constant"});
  CapturedModel model{".tflite", [this] { return std::string(file_->contents); }};
  if (!file_->signature.empty()) model.model_keys.add("signature", yaml_string(file_->signature));
  FlowMapping resized;
  bool is_resized = false;
  for (std::size_t at = 0; at < file_->inputs.size(); ++at) {
    const Dimensions shape = shape_of(context.tensors[file_->inputs[at].tensor]);
    if (shape == file_->inputs[at].shape) continue;
    resized.add(std::to_string(at), shape_as_yaml(shape));
    is_resized = true;
  }
  if (is_resized) model.model_keys.add("input_shapes", resized.text());

  if (inputs == Inputs::kWritten) {
    model.encode_inputs = [&] {
      std::vector<CapturedInput> values;
      for (const FileInMemory::Input& input : file_->inputs) {
        const abi::Tensor& live = context.tensors[input.tensor];
        source::Tensor tensor =
            graph.timed_graph()->main().tensors[static_cast<source::TensorIndex>(input.tensor)];
        tensor.shape = shape_of(live);
        values.push_back({std::move(tensor), {live.data, live.data == nullptr ? 0 : live.bytes}});
      }
      return encode_graph_inputs(values);
    };
  }
  graph.capture(std::move(model));
}

}  // namespace nnemu::tflite
