#pragma once

#include <cstdint>

namespace nnemu::source {

// Says which operations a lowered model may hold.
enum class Target : std::uint8_t {
  // For `framework: nnapi`. A node becomes NNAPI's own operations where they can express it, however many it
  // takes, and int64 is carried as int32. Other nodes become internal operations, which no driver is offered.
  kNnapi,
  // The same, but int64 stays int64. lower_graph() uses this in place of kNnapi if 32 bits may not be enough.
  kNnapiWithInt64,
  // For a framework's CPU kernels and for direct devices. It uses the fastest and most exact operations.
  kInternal,
  // For `values: never`. Each node becomes one custom operation, and no weights are read. The inputs and
  // outputs have the same element types as for kInternal, and run-time shapes are taken to be as estimated.
  kTimingOnly,
};

}  // namespace nnemu::source
