#pragma once

#include "emulator/models/graph/operator.h"
#include "runtime/model/model.h"

namespace nnemu::source {

// An operator that stands for one operation of an NNAPI model, and lowers to that same operation.
struct NnapiOperation {
  SharedModel model;
  OperationIndex index{};
  double operations = 0;  // The arithmetic of one run, or 0 if that depends on run-time values.

  // Returns true if the input is an argument of the node. Constant scalars, referenced models and omitted
  // inputs are not, and are read from `model`.
  static bool is_argument(const Operand& input);

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
