#pragma once

#include <filesystem>

#include "emulator/simulation/world.h"

namespace nnemu {

// Tells readers what the processes of one command did, as one run. Each process had a world of its own; they
// are laid end to end in time. A computation that was under way when its process died is stuck.
class JournalReplay {
 public:
  explicit JournalReplay(const Scenario& scenario);

  // Ends with RunEnded, and gives the number of processes. The plans that it sends are good while this lives.
  // Throws WriteError if any journal is incomplete, because what is missing could change the verdict.
  std::uint32_t replay(const std::filesystem::path& folder, EventReader& reader);

 private:
  World devices_;  // For plans to point to. Nothing runs in it.
  std::size_t fault_count_;
};

}  // namespace nnemu
