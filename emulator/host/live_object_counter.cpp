#include "emulator/host/live_object_counter.h"

#include <fmt/core.h>

namespace nnemu {
namespace {

constexpr std::size_t kMaxOriginsNamed = 4;

struct Noun {
  std::string_view one;
  std::string_view many;
};

// By ObjectKind.
constexpr Noun kObjectNouns[] = {{"model", "models"},
                                 {"compilation", "compilations"},
                                 {"execution", "executions"},
                                 {"burst", "bursts"},
                                 {"event", "events"},
                                 {"memory", "memories"},
                                 {"memory descriptor", "memory descriptors"}};

}  // namespace

std::string client_name(ClientIndex client) { return fmt::format("compilation {}", position(client) + 1); }

std::vector<std::string> LiveObjectCounter::describe() const {
  std::vector<std::string> lines;
  for (std::size_t kind = 0; kind < unattached_.size(); ++kind) {
    std::uint64_t total = unattached_[kind];
    std::string origins;
    std::size_t origin_count = 0;
    for (std::size_t client = 0; client < by_client_.size(); ++client) {
      const std::uint64_t count = by_client_[client][kind];
      total += count;
      if (count == 0 || ++origin_count > kMaxOriginsNamed) continue;
      if (!origins.empty()) origins += ", ";
      if (kind != position(ObjectKind::kCompilation)) origins += fmt::format("{} of ", count);
      origins += client_name(static_cast<ClientIndex>(client));
    }
    if (total == 0) continue;
    if (origin_count > kMaxOriginsNamed) origins += ", ...";
    lines.push_back(
        fmt::format("{} {}", total, total == 1 ? kObjectNouns[kind].one : kObjectNouns[kind].many));
    if (!origins.empty()) lines.back() += fmt::format(" ({})", origins);
  }
  return lines;
}

}  // namespace nnemu
