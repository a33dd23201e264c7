#include "emulator/simulation/devices/timing/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace nnemu {
namespace {

// Returns the factor by which a size grows when it is padded. A size of 0 is not padded.
double padding_factor(std::uint32_t size, std::uint32_t multiple) {
  return size == 0 ? 1 : std::ceil(static_cast<double>(size) / multiple) * multiple / size;
}

// Only a device that stores every image in tiles pads the few colours of an input image.
bool keeps_unpadded(std::uint32_t channels, const Latency& device) {
  return channels <= kImageInputChannels && device.tile == 1;
}

double channel_padding(const NodeLoad::Activation& tensor, const Latency& device) {
  return keeps_unpadded(tensor.channels, device) ? 1
                                                 : padding_factor(tensor.channels, device.channel_multiple);
}

double depth_padding(const NodeLoad& load, const Latency& device) {
  const bool is_first_layer =
      load.width > 0 && !load.is_grouped && load.input_channels <= kImageInputChannels;
  if (!is_first_layer) return padding_factor(load.input_channels, device.channel_multiple);
  return keeps_unpadded(load.input_channels, device)
             ? 1
             : padding_factor(load.input_channels, std::min(device.channel_multiple, kImageInputChannels));
}

double padded_work(const NodeLoad& load, const Latency& device) {
  if (!counts_multiply_adds(load.kind)) {
    const auto& visited = load.kind == OperatorClass::kReduction ? load.inputs : load.outputs;
    return load.amounts.work * (visited.empty() ? 1 : channel_padding(visited.front(), device));
  }
  const double channels =
      padding_factor(load.output_channels, device.channel_multiple) * depth_padding(load, device);
  // The rows of a matrix product fill a whole tile, and so do the positions of an image of one row or column.
  const double positions =
      load.height > 1 && load.width > 1
          ? padding_factor(load.height, device.tile) * padding_factor(load.width, device.tile)
          : padding_factor(std::max(load.height, load.width), device.tile * device.tile);
  return load.amounts.work * channels * positions;
}

// Returns the factor by which the device shrinks the node's activations.
double storage_factor(const NodeLoad& load, const Latency& device) {
  return device.float32_as_float16 && is_float32(load.type) ? 0.5 : 1;
}

double stored_bytes(const NodeLoad::Activation& tensor, const NodeLoad& load, const Latency& device) {
  return tensor.bytes * channel_padding(tensor, device) * storage_factor(load, device);
}

double spilled(double activation_bytes, const Latency& device) {
  if (!device.activation_memory) return 0;
  return std::max(0.0, activation_bytes - static_cast<double>(position(device.activation_memory->size)));
}

// Merges element-wise nodes into the kernels before them, and removes the traffic that stays inside a kernel.
class Fuser {
 public:
  Fuser(std::span<const NodeLoad> loads, const Latency& device, std::span<NodeUsage> usages)
      : loads_(loads), device_(device), usages_(usages), takes_bias_(loads.size()) {}

  void fuse() {
    for (std::size_t at = 0; at < loads_.size(); ++at) {
      if (loads_[at].fusion == NodeLoad::Fusion::kAlias) {
        remove(at);
      } else {
        place(at);
      }
    }
    for (std::size_t at = 0; at < loads_.size(); ++at) {
      if (!usages_[at].kernel) continue;
      for (const NodeLoad::Activation& output : loads_[at].outputs) {
        if (read_in_kernel_.contains(output.id) && !in_memory_.contains(output.id)) save(at, output);
      }
    }
  }

 private:
  std::size_t original_of(std::size_t tensor) const {
    const auto found = originals_.find(tensor);
    return found == originals_.end() ? tensor : found->second;
  }

  std::optional<std::size_t> kernel_that_writes(std::size_t tensor) const {
    const auto found = kernels_.find(original_of(tensor));
    return found == kernels_.end() ? std::nullopt : std::optional(found->second);
  }

  void save(std::size_t at, const NodeLoad::Activation& tensor) {
    double& bytes = usages_[at].activation_bytes;
    bytes = std::max(0.0, bytes - stored_bytes(tensor, loads_[at], device_));
  }

  void remove(std::size_t at) {
    const NodeLoad& load = loads_[at];
    usages_[at] = {usages_[at].kind, usages_[at].precision};
    if (load.inputs.empty()) return;
    const std::size_t original = original_of(load.inputs.front().id);
    for (const NodeLoad::Activation& output : load.outputs) {
      if (kernels_.contains(output.id)) continue;
      originals_[output.id] = original;
      if (output.leaves_step) in_memory_.insert(original);
    }
  }

  // An element-wise node joins the last of the kernels that write its inputs, if it has that kernel's size.
  std::size_t choose_kernel(std::size_t at) const {
    const NodeLoad& load = loads_[at];
    std::optional<std::size_t> last;
    for (const NodeLoad::Activation& input : load.inputs) last = std::max(last, kernel_that_writes(input.id));
    const bool joins = load.fusion != NodeLoad::Fusion::kNone && last &&
                       loads_[*last].output_elements == load.output_elements;
    return joins ? *last : at;
  }

  void place(std::size_t at) {
    const NodeLoad& load = loads_[at];
    const std::size_t kernel = choose_kernel(at);
    usages_[at].kernel = kernel;
    if (kernel == at) {
      takes_bias_[at] = counts_multiply_adds(load.kind);
    } else {
      const bool is_folded = load.fusion == NodeLoad::Fusion::kBias && takes_bias_[kernel];
      if (is_folded || load.fusion == NodeLoad::Fusion::kClamp) usages_[at].work = 0;
      takes_bias_[kernel] = is_folded;
    }
    for (const NodeLoad::Activation& input : load.inputs) {
      const std::size_t tensor = original_of(input.id);
      const bool is_own = kernel_that_writes(tensor) == kernel;
      (is_own ? read_in_kernel_ : in_memory_).insert(tensor);
      if (is_own || !fetched_.emplace(kernel, tensor).second) save(at, input);
    }
    for (const NodeLoad::Activation& output : load.outputs) {
      originals_.erase(output.id);
      kernels_[output.id] = kernel;
      if (output.leaves_step) in_memory_.insert(output.id);
    }
  }

  std::span<const NodeLoad> loads_;
  const Latency& device_;
  std::span<NodeUsage> usages_;
  std::vector<bool> takes_bias_;  // By kernel: true while its result is still linear in its weights.
  std::unordered_map<std::size_t, std::size_t> originals_;  // The tensor that each alias stands for.
  std::unordered_map<std::size_t, std::size_t> kernels_;    // The kernel that writes each tensor.
  std::unordered_set<std::size_t> read_in_kernel_;          // Tensors that their own kernel reads.
  std::unordered_set<std::size_t> in_memory_;               // Tensors that are needed outside their kernel.
  std::set<std::pair<std::size_t, std::size_t>> fetched_;   // The tensors that each kernel has read.
};

}  // namespace

NodeUsage usage_alone(const NodeLoad& load, const Latency& device, bool relaxed) {
  const bool is_half = (relaxed || device.float32_as_float16) && is_float32(load.type);
  NodeUsage usage{load.kind, is_half ? ModelPrecision::kFloat16 : precision_of(load.type)};
  if (!load.runs) return usage;
  usage.kernel = 0;
  usage.work = padded_work(load, device);
  usage.activation_bytes = load.amounts.activation_bytes;
  for (const auto* tensors : {&load.inputs, &load.outputs}) {
    for (const NodeLoad::Activation& tensor : *tensors)
      usage.activation_bytes += tensor.bytes * (channel_padding(tensor, device) - 1);
  }
  usage.activation_bytes *= storage_factor(load, device);
  usage.constant_bytes =
      load.amounts.constant_bytes * (load.has_float32_weights ? storage_factor(load, device) : 1);
  usage.spilled_bytes = spilled(usage.activation_bytes, device);
  return usage;
}

std::vector<NodeUsage> compile_kernels(std::span<const NodeLoad> loads, const Latency& device, bool relaxed) {
  std::vector<NodeUsage> usages;
  usages.reserve(loads.size());
  for (const NodeLoad& load : loads) {
    NodeUsage& usage = usages.emplace_back(usage_alone(load, device, relaxed));
    if (usage.kernel) usage.kernel = usages.size() - 1;
  }
  if (!device.fusion) return usages;

  Fuser(loads, device, usages).fuse();
  std::vector<double> kernel_bytes(usages.size());
  for (const NodeUsage& usage : usages) {
    if (usage.kernel) kernel_bytes[*usage.kernel] += usage.activation_bytes;
  }
  for (std::size_t at = 0; at < usages.size(); ++at)
    usages[at].spilled_bytes = spilled(kernel_bytes[at], device);
  return usages;
}

}  // namespace nnemu
