#pragma once

#include <vector>

#include "emulator/models/tflite/blocks/arithmetic.h"
#include "emulator/models/tflite/blocks/conversion.h"
#include "emulator/models/tflite/blocks/movement.h"
#include "emulator/models/tflite/lowerings/node.h"

namespace nnemu::tflite {

// How one kind of operator becomes NNAPI operations. The function reads the node's inputs, emits operations
// and sets the node's outputs. It may throw NoLowering or Malformed at any point.
struct Lowering {
  fb::Code code;
  void (*lower)(const Node& node, Emitter& graph);
  OperationCode operation = OperationCode::kCustom;  // For a function that serves several operators.
  std::string_view custom_name;                      // For the code CUSTOM.
};

using Lowerings = std::vector<Lowering>;

Lowerings activation_lowerings();
Lowerings arithmetic_lowerings();
Lowerings constant_lowerings();
Lowerings control_flow_lowerings();
Lowerings detection_lowerings();
Lowerings image_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings lstm_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings slicing_lowerings();
Lowerings weighted_lowerings();

// Throws NoLowering if the table has no entry for the operator.
void apply_lowering(Scope& scope, const fb::Operator& op);

}  // namespace nnemu::tflite
