#include "emulator/simulation/devices/values/loop_analysis.h"

#include <algorithm>

namespace nnemu {
namespace {

// Returns how many of an operation's first inputs may hold any values without making it fail or changing its
// time. It is 0 for the operations of which that is not certain.
std::size_t harmless_inputs(OperationCode code) {
  switch (code) {
    using enum OperationCode;
    case kCast:
    case kLogistic:
    case kRelu:
    case kReshape:
    case kTanh:
      return 1;
    case kAdd:
    case kBatchMatmul:
    case kMaximum:
    case kMinimum:
    case kMul:
    case kSub:
      return 2;
    case kConv2D:
    case kDepthwiseConv2D:
    case kFullyConnected:
      return 3;
    default:
      return 0;
  }
}

// Marks the loop variables that the model's `deciding` outputs depend on, or that an operation may be
// sensitive to. Returns true if any of them is new.
bool mark_deciding_inputs(const Model& model, const std::vector<OperandIndex>& deciding,
                          std::vector<bool>& variables) {
  std::vector<bool> decides(model.operands.size());
  const auto is_deciding = [&](OperandIndex operand) -> bool { return decides[position(operand)]; };
  for (const OperandIndex output : deciding) decides[position(output)] = true;
  for (auto operation = model.operations.rbegin(); operation != model.operations.rend(); ++operation) {
    const bool is_needed = std::ranges::any_of(operation->outputs, is_deciding);
    for (std::size_t at = is_needed ? 0 : harmless_inputs(operation->code); at < operation->inputs.size();
         ++at)
      decides[position(operation->inputs[at])] = true;
  }
  bool has_new = false;
  for (std::size_t at = 0; at < model.inputs.size(); ++at) {
    if (is_deciding(model.inputs[at]) && !variables[at]) variables[at] = has_new = true;
  }
  return has_new;
}

}  // namespace

std::vector<OperandIndex> deciding_outputs(const Model& condition, const Model& body) {
  // A shape that changes from one iteration to the next would change the time of any operation.
  const auto has_known_size = [&](OperandIndex output) {
    return body.operands[output].type.has_known_size();
  };
  if (!std::ranges::all_of(body.outputs, has_known_size)) return body.outputs;

  std::vector<bool> variables(body.inputs.size());
  mark_deciding_inputs(condition, condition.outputs, variables);
  std::vector<OperandIndex> deciding;
  do {
    deciding.clear();
    for (std::size_t at = 0; at < body.outputs.size(); ++at) {
      if (variables[at]) deciding.push_back(body.outputs[at]);
    }
  } while (mark_deciding_inputs(body, deciding, variables));
  return deciding;
}

}  // namespace nnemu
