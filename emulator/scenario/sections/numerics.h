#pragma once

#include "cpu_ref/math/numerics.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {

// Reads a device's `numerics`, and changes only what the node mentions.
struct NumericsSection {
  static void read_into(const Node& node, cpu::Numerics& numerics);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
