#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/frameworks/node_context.h"
#include "runtime/device/properties.h"
#include "runtime/model/model.h"

namespace nnemu::frameworks {

// One input or output of a partition's NNAPI model. The CPU copies it in or out on every run.
struct NnapiPort {
  TensorIndex tensor{};
  ElementType type = ElementType::kUndeclared;  // The tensor's own type.
  bool adds_128 = false;                        // True if an int8 tensor is sent as uint8.
  // True if an integer tensor of one element is sent as an INT32 scalar.
  bool is_int32_scalar = false;
  std::optional<TensorIndex> state;  // The variable tensor whose next value this output is.

  // These convert between the tensor's bytes, in its own type, and the operand's.
  void copy_in(std::span<const std::byte> tensor_bytes, std::span<std::byte> operand_bytes) const;
  void copy_out(std::span<const std::byte> operand_bytes, std::span<std::byte> tensor_bytes) const;
};

// The NNAPI model that TFLite's delegate or ONNX Runtime's provider builds for one partition.
struct NnapiModel {
  // It is null if the nodes only unpack weights. There is then nothing to compile or run.
  SharedModel model;
  // These match the model's inputs and outputs. An input may be a constant that another partition computes.
  // Unpacked weights are never outputs, so any other reader must take them as constants.
  std::vector<NnapiPort> inputs;
  std::vector<NnapiPort> outputs;
  std::vector<NodeIndex> node_of_operation;  // It is indexed by Operation::number.

  // The devices to compile for, which turns NNAPI's fallback off. If there are none, NNAPI chooses.
  std::vector<DeviceIndex> targets;
  // True if the delegate runs the model through an NNAPI burst, as it does at feature levels 5 to 7.
  bool uses_burst = false;
};

}  // namespace nnemu::frameworks
