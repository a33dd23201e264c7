#include "emulator/models/graph/graph.h"

#include "runtime/core/format.h"

namespace nnemu::source {

Work& Work::operator+=(const Work& other) {
  // The sum takes the class of its larger part, but is unknown if either part is.
  if (is_known() && (!other.is_known() || kind == WorkClass::kNone || other.operations() > operations())) {
    kind = other.kind;
  }
  multiply_adds += other.multiply_adds;
  elements += other.elements;
  bytes_read += other.bytes_read;
  bytes_written += other.bytes_written;
  weight_bytes += other.weight_bytes;
  is_estimate |= other.is_estimate;
  return *this;
}

std::string describe(const Node& node) {
  const std::string name = node.name.empty() ? "" : fmt::format(" '{}'", node.name);
  return fmt::format("operator {} ({}{})", node.number, node.operator_name, name);
}

}  // namespace nnemu::source
