#include "emulator/simulation/hang.h"

#include <map>

namespace nnemu {

std::vector<std::string> describe_waiters(const Connection& connection, const VirtualDevice& device,
                                          std::span<const std::string> client_names) {
  const auto describe_origin = [&](const Origin& origin) {
    const std::string client = position(origin.client) < client_names.size()
                                   ? client_names[position(origin.client)]
                                   : "the application";
    return origin.execution == 0 ? client : fmt::format("execution {} of {}", origin.execution, client);
  };

  struct Group {
    PendingCall oldest;
    std::size_t count = 0;
  };
  std::map<std::pair<ClientIndex, Call>, Group> groups;
  for (const PendingCall& call : connection.pending_calls()) {
    ++groups.try_emplace({call.origin.client, call.call}, Group{call}).first->second.count;
  }

  std::vector<std::string> lines;
  for (const auto& [key, group] : groups) {
    lines.push_back(fmt::format(
        "{} waits on {} of {} since {}{}", describe_origin(group.oldest.origin), name_of(group.oldest.call),
        connection.name(), to_string(group.oldest.began.time_since_epoch()),
        group.count > 1 ? fmt::format(", with {} more behind it", group.count - 1) : ""));
  }
  if (const std::string work = device.describe_work(describe_origin); !lines.empty() && !work.empty()) {
    lines.push_back(fmt::format("{}: {}", connection.name(), work));
  }
  return lines;
}

}  // namespace nnemu
