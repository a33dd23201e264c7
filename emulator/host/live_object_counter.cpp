#include "emulator/host/live_object_counter.h"

#include <algorithm>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu {

std::string client_name(ClientIndex client) { return fmt::format("compilation {}", position(client) + 1); }

std::vector<LeakedObjects> LiveObjectCounter::list() const {
  std::vector<LeakedObjects> all;
  for (std::size_t kind = 0; kind < unattached_.size(); ++kind) {
    LeakedObjects objects{.kind = static_cast<ObjectKind>(kind), .count = unattached_[kind]};
    for (const auto& [client, counts] : by_client_) {
      const std::uint64_t count = counts[kind];
      objects.count += count;
      if (count > 0) objects.by_compilation.push_back({static_cast<std::uint32_t>(client) + 1, count});
    }
    if (objects.count > 0) all.push_back(std::move(objects));
  }
  return all;
}

std::vector<ClientIndex> LiveObjectCounter::remove_freed_clients() {
  std::vector<ClientIndex> freed;
  for (const auto& [client, counts] : by_client_) {
    if (std::ranges::all_of(counts, [](std::uint64_t count) { return count == 0; })) freed.push_back(client);
  }
  for (const ClientIndex client : freed) by_client_.erase(client);
  return freed;
}

}  // namespace nnemu
