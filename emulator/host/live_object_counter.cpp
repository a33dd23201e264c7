#include "emulator/host/live_object_counter.h"

#include <fmt/core.h>

#include <utility>

namespace nnemu {

std::string client_name(ClientIndex client) { return fmt::format("compilation {}", position(client) + 1); }

std::vector<LeakedObjects> LiveObjectCounter::list() const {
  std::vector<LeakedObjects> all;
  for (std::size_t kind = 0; kind < unattached_.size(); ++kind) {
    LeakedObjects objects{.kind = static_cast<ObjectKind>(kind), .count = unattached_[kind]};
    for (std::uint32_t client = 0; client < by_client_.size(); ++client) {
      const std::uint64_t count = by_client_[client][kind];
      objects.count += count;
      if (count > 0) objects.by_compilation.push_back({client + 1, count});
    }
    if (objects.count > 0) all.push_back(std::move(objects));
  }
  return all;
}

}  // namespace nnemu
