#pragma once

#include "runtime/model/operand_type.h"

namespace nnemu {

// What became of one output of a run.
struct OutputShape {
  Dimensions dimensions;
  bool sufficient = true;  // False if its buffer was too small.
  bool operator==(const OutputShape&) const = default;
};

}  // namespace nnemu
