#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/models/onnx/description.h"

namespace nnemu::source::onnx {

// The shapes of a model's inputs, with their open dimensions settled.
struct InputShapes {
  std::map<std::string, Dimensions, std::less<>> by_input;
  std::map<std::string, std::uint32_t, std::less<>> named_dimensions;
  bool has_open_dimensions = false;  // The file left some open, so the sizes may not suit the model.

  // Returns the shape that the file declares for any value, unless a dimension of it is still open.
  std::optional<Dimensions> declared_shape(const ValueDescription& value) const;
};

// `given` has the user's shapes, by name or by position. Another input's open dimension takes the size that
// was given for the same name, and a batch dimension is 1 by default. Throws InputError if a shape is wrong,
// or if any other dimension is left open: a guess would give the latency of a model that nobody runs.
InputShapes settle_input_shapes(const GraphDescription& graph, const std::map<std::string, Dimensions>& given,
                                const SourceLocation& where);

}  // namespace nnemu::source::onnx
