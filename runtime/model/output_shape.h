#pragma once

#include "runtime/model/operand_type.h"

namespace nnemu {

// The actual shape of one output after a run.
struct OutputShape {
  Dimensions dimensions;
  bool sufficient = true;  // It is false if the output's buffer was too small.
  bool operator==(const OutputShape&) const = default;
};

}  // namespace nnemu
