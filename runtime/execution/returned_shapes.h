#pragma once

#include <span>

#include "runtime/execution/workspace.h"

namespace nnemu {

// The consequences of the output shapes that a step returned.
struct ShapeUpdate {
  // The length or the known shape of a temporary changed, so running the step again may succeed.
  bool temporary_grew = false;
  // An output buffer is too small, which only the application can fix.
  bool model_output_too_small = false;
  // A later step reads an empty tensor, which a request cannot express.
  bool empty_tensor_is_read = false;
};

// Validates the shapes that came with success or OUTPUT_INSUFFICIENT_SIZE, stores them in the frame's values,
// and resizes dynamic temporaries. Returns OP_FAILED for an invalid shape.
Result<ShapeUpdate> apply_returned_shapes(const Block& block, Frame& frame, const Step& step, bool succeeded,
                                          std::span<const OutputShape> shapes);

}  // namespace nnemu
