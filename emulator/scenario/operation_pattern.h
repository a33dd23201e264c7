#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

// Picks out operations, for `except` and `matching`. All that is given must hold.
struct OperationPattern {
  std::vector<OperationCode> operations;  // Key `operation`: any of these.
  std::vector<OperandCode> types;         // Key `type`: input 0 is any of these tensor types.
  // These hold if they hold for any tensor that the operation reads or writes, constants included. Small
  // parameter tensors such as axes and paddings are left out.
  std::optional<Bound> rank;
  std::optional<Bound> dimension;  // Any one dimension.
  std::optional<Bound> bytes;
  std::optional<bool> unknown_shape;
  // Scalar inputs by their slot names, such as {half_pixel: true} or {stride_w: "> 2"}.
  std::vector<std::pair<std::string, Bound>> parameters;
  std::vector<OperationCode> feeds;  // One of its results is read by one of these.
};

}  // namespace nnemu
