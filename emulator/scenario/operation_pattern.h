#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

// Selects operations for the keys `except` and `matching`. An operation matches if all the conditions that
// are set hold.
struct OperationPattern {
  std::vector<OperationCode> operations;  // The operation is one of these (key `operation`).
  std::vector<OperandCode> types;         // Its first input has one of these types (key `type`).
  // Each of the next four conditions holds if it holds for any tensor that the operation reads or writes,
  // including constants. Small parameter tensors, such as axes and paddings, are ignored.
  std::optional<Bound> rank;
  std::optional<Bound> dimension;  // Holds if any one dimension satisfies it.
  std::optional<Bound> bytes;
  std::optional<bool> unknown_shape;
  // Conditions on scalar inputs, by parameter name, such as {half_pixel: true} or {stride_w: "> 2"}.
  std::vector<std::pair<std::string, Bound>> parameters;
  std::vector<OperationCode> feeds;  // One of these operations reads one of its results.
};

}  // namespace nnemu
