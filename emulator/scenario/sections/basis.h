#pragma once

#include <span>
#include <string_view>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/phone_spec.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

// The key `basis`, which marks numbers as fitted, published or guessed.
struct BasisSection {
  // Adds the numbers that `mapping` has under `keys` to those that earlier files gave, and then applies the
  // mapping's `basis`. Call it once the mapping has been validated. Throws InputError.
  static void record(const Node& mapping, std::span<const std::string_view> keys, Figures& figures);
  static ValueSchema schema();
};

// Removes the figures at and below a path.
void erase_figures(Figures& figures, std::string_view path);

}  // namespace nnemu::reader
