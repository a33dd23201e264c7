#include "runtime/model/levels.h"

#include <algorithm>

namespace nnemu {

FeatureLevel level_of(const OperandType& type) {
  switch (type.code) {
    case OperandCode::kFloat32:
    case OperandCode::kInt32:
    case OperandCode::kUint32:
    case OperandCode::kOemScalar:
      return FeatureLevel::k1;
    case OperandCode::kTensorFloat32:
    case OperandCode::kTensorInt32:
    case OperandCode::kTensorQuant8Asymm:
    case OperandCode::kTensorOemByte:
      // A tensor of unknown rank needs feature level 3.
      return type.dimensions.empty() ? FeatureLevel::k3 : FeatureLevel::k1;
    case OperandCode::kTensorQuant8AsymmSigned:
    case OperandCode::kModel:
      return FeatureLevel::k4;
    default:
      return is_internal(type.code) ? FeatureLevel::kBeyondDrivers : FeatureLevel::k3;
  }
}

FeatureLevel level_of(const Model& model) {
  FeatureLevel level = model.relaxed ? FeatureLevel::k2 : FeatureLevel::k1;
  for (const Operation& operation : model.operations) level = std::max(level, operation.level);
  for (const Operand& operand : model.operands) {
    level = std::max({level, level_of(operand.type), operand.in_hardware_buffer ? FeatureLevel::k3 : level});
  }
  return level;
}

}  // namespace nnemu
