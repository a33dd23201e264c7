#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/device_spec.h"

namespace nnemu {

// One change to a device's support: a further operator, or the removal of a limit from `supports.except`.
struct Addition {
  std::optional<OperatorName> operator_name;  // It is absent for a limit.
  std::string name;                           // The operator as a model spells it, or the limit in YAML.

  // Different spellings of an operator are the same addition.
  std::strong_ordering operator<=>(const Addition& other) const {
    return operator_name || other.operator_name ? operator_name <=> other.operator_name : name <=> other.name;
  }
};

// Says what a device lacks to run all of a model.
struct Requirements {
  // The number of nodes that the device does not support as it is. It is absent if placement fails.
  std::optional<std::uint64_t> unsupported_nodes;
  // Any one of these sets is enough, and the smallest comes first. There are several if ONNX Runtime can
  // replace an operator by others.
  std::vector<std::set<Addition>> alternatives;
  std::string blocked_by;  // If there are no alternatives, this says why.
};

// Says how a direct device's additions name the operators of an ONNX model.
enum class OperatorNaming {
  kAsInTheFile,
  kAsInTflite,  // An operator that both formats have is then one addition for both.
};

// Lets the model's framework place it, makes the additions that the recorded reasons call for, and repeats
// until every node is supported or no reason can be removed. It repeats because only the first reason for
// each node is recorded. A device with its own delegate is reached through that, and any other through NNAPI.
Requirements find_requirements(const source::SharedGraph& graph, const DeviceSpec& device,
                               OperatorNaming naming);

}  // namespace nnemu
