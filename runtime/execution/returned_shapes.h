#pragma once

#include <span>

#include "runtime/execution/workspace.h"

namespace nnemu {

// What the shapes that a step returned mean for the computation.
struct ShapeNews {
  bool temporary_grew = false;          // Running the step again may now succeed.
  bool model_output_too_small = false;  // Only the application can mend that.
  bool empty_tensor_crosses = false;    // No later step can be told about an empty tensor.
};

// Checks the shapes that came with success or OUTPUT_INSUFFICIENT_SIZE, records them in the frame's values,
// and makes room for dynamic temporaries. A shape that breaks a rule is OP_FAILED.
Result<ShapeNews> absorb_shapes(const Block& block, Frame& frame, const Step& step, bool succeeded,
                                std::span<const OutputShape> shapes);

}  // namespace nnemu
