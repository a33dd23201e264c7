#pragma once

#include <string_view>
#include <vector>

#include "emulator/scenario/operation_pattern.h"

namespace nnemu {

// Says which operators of TFLite and NNAPI do the job of some ONNX operators.
struct OperatorEquivalence {
  std::vector<std::string_view>
      onnx;  // The first is the standard one, and the others are its quantised or fused forms.
  // It is empty for the usual form of the operators. Otherwise it names a form that is an operator of its own
  // in TFLite, such as "depthwise".
  std::string_view variant;
  std::vector<OperatorName> tflite;
};

std::vector<OperatorEquivalence> operator_equivalences();

}  // namespace nnemu
