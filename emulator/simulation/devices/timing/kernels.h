#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "emulator/scenario/latency_spec.h"
#include "emulator/simulation/devices/timing/node_load.h"

// Compiles a step as a device would: fuses its nodes into kernels, and pads their channels and tiles. The
// result is how much of each resource every node uses. It does not depend on the device's speeds, so
// calibration compiles each model only once.
namespace nnemu {

struct NodeUsage {
  OperatorClass kind = OperatorClass::kOther;
  ModelPrecision precision = ModelPrecision::kFloat32;  // That of its activations on this device.
  // The position in the step of the first node of its kernel. It is absent if the node needs no kernel.
  std::optional<std::size_t> kernel;
  double work = 0;
  double activation_bytes = 0;
  double constant_bytes = 0;
  // The kernel's activation bytes that do not fit on the chip. Only its first node has any.
  double spilled_bytes = 0;
};

// Returns the usage of a node that is a kernel of its own, at position 0.
NodeUsage usage_alone(const NodeLoad& load, const Latency& device, bool relaxed);
// Returns the usage of each node of a step. The nodes must be in an order in which they can run.
std::vector<NodeUsage> compile_kernels(std::span<const NodeLoad> loads, const Latency& device, bool relaxed);

// Returns the fraction of a kernel's compute time, and then of its memory time, that `overlap` hides.
inline std::pair<double, double> hidden_fractions(double compute, double memory, double overlap) {
  return compute < memory ? std::pair(overlap, 0.0) : std::pair(0.0, overlap);
}

}  // namespace nnemu
