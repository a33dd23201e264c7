#pragma once

#include <cstddef>
#include <vector>

#include "emulator/models/loaded_model.h"

namespace nnemu {

struct RandomInputOptions {
  // Input 0 is white noise, and later inputs cycle through several kinds of pattern.
  std::size_t number = 0;
  bool allow_negative = false;  // If true, floats lie in [-1, 1) instead of [0, 1).
};

// Makes a value for each of the model's input ports. Integers are 0 or 1, which are safe as indices, and
// quantised values span their type.
//
// The result depends on nothing but the options and the ports' types. If it followed the scenario's seed, a
// device that is wrong for a few inputs would pass with some seeds and fail with others.
std::vector<cpu::Tensor> random_inputs(const LoadedModel& model, const RandomInputOptions& options);

}  // namespace nnemu
