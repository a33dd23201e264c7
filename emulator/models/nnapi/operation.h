#pragma once

#include "emulator/models/graph/operator.h"
#include "runtime/model/model.h"

namespace nnemu::source {

// An operation of an NNAPI model that stays as it is. Its arguments are the inputs that is_argument()
// accepts.
struct NnapiOperation {
  SharedModel model;
  OperationIndex index{};
  double operations = 0;  // The arithmetic of one run, or 0 if that depends on run-time values.

  static bool is_argument(const Operand& input);

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
