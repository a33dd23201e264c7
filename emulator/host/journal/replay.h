#pragma once

#include <cstdint>
#include <filesystem>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu {

// Sends the events in the journals of one command as a single run, and returns the number of processes. Each
// process had a world of its own, and they are laid end to end in time. An execution that was in flight when
// its process died is stuck. The last event is RunEnded.
//
// Throws WriteError if any journal is incomplete, because what is missing could change the verdict.
std::uint32_t replay_journals(const std::filesystem::path& folder, const Scenario& scenario,
                              const EventStream& events);

}  // namespace nnemu
