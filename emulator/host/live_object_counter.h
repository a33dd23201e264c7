#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "emulator/simulation/events.h"
#include "runtime/core/index.h"
#include "runtime/device/request.h"

namespace nnemu {

// Returns the name that reports give a program's compilation, such as "compilation 3".
std::string client_name(ClientIndex client);

// Counts the NNAPI objects that a program holds, by kind and by the compilation they came from.
class LiveObjectCounter {
 public:
  // Counts one object for as long as it lives.
  class Entry {
   public:
    // This needs the host's lock, unless the object belongs to no compilation.
    Entry(LiveObjectCounter& live_objects, ObjectKind kind, ClientIndex client = ClientIndex::kNobody)
        : count_(live_objects.counts_of(client)[position(kind)]) {
      count_.fetch_add(1, std::memory_order_relaxed);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { count_.fetch_sub(1, std::memory_order_relaxed); }

   private:
    std::atomic<std::uint64_t>& count_;
  };

  // Returns an entry for each kind that has live objects.
  std::vector<LeakedObjects> list() const;
  // Returns the clients whose objects have all been freed, and forgets them.
  std::vector<ClientIndex> remove_freed_clients();

 private:
  // There is one count for each ObjectKind, of which kMemoryDescriptor is the last.
  using Counts = std::array<std::atomic<std::uint64_t>, position(ObjectKind::kMemoryDescriptor) + 1>;

  Counts& counts_of(ClientIndex client) {
    return client == ClientIndex::kNobody ? unattached_ : by_client_[client];
  }

  Counts unattached_{};
  std::map<ClientIndex, Counts> by_client_;  // Each Entry holds a reference into this.
};

}  // namespace nnemu
