#pragma once

#include <functional>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/trial/harness.h"

// Searches seeds and faults for failures, groups them by cause, and shrinks one of each.
//
// Run 0 is the scenario as written. Run k has its seed plus k and, if faults are invented, gains one at a
// time until something breaks. What a run finds depends on nothing but the scenario, the settings and k.
namespace nnemu::explore {

// How the work is done. None of it changes what a finished search finds.
struct Conduct {
  enum class Phase { kSearching, kShrinking };

  unsigned threads = 1;
  ShouldStop stop_searching;
  ShouldStop stop_shrinking;
  std::function<void(Phase, std::uint64_t done, std::uint64_t total)> progress;  // One call at a time.
};

// Throws InputError, or Stopped if it is told to stop before it has played the scenario as written.
Exploration search(const ScenarioSource& source, const Settings& settings, Shard shard = {},
                   const Conduct& conduct = {});

}  // namespace nnemu::explore
