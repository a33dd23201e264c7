#pragma once

#include <cstdint>
#include <vector>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/stream_spec.h"
#include "emulator/scenario/syntax/value_schema.h"

namespace nnemu::reader {

// The `expect` of a stream or stage.
struct ExpectSection {
  // `node` may be null. `count` is the number of executions, or kUnknownCount.
  static std::vector<Expectation> read(const Node* node, std::uint64_t count);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
