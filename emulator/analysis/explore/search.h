#pragma once

#include <functional>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/trial/trial_runner.h"

// Implements `nnemu explore`. It searches seeds and faults for failures, and groups the failures by cause. It
// then shrinks one failure of each group, which means simplifying its scenario as far as possible while it
// still fails.
//
// Run 0 is the scenario as written. Run k adds k to the seed and, if faults are generated, adds one fault at
// a time until something fails. Each simulation within a run is a trial. The result of a run depends only on
// the scenario, the settings and k.
namespace nnemu::explore {

// Options for how the search runs. None of them changes what a completed search finds.
struct SearchOptions {
  enum class Phase { kSearching, kShrinking };

  unsigned threads = 1;
  ShouldStop stop_searching;
  ShouldStop stop_shrinking;
  // Reports progress. It is never called by two threads at once.
  std::function<void(Phase, std::uint64_t done, std::uint64_t total)> progress;
};

// Throws InputError. Throws Stopped if it is told to stop before the first run has finished.
Exploration search(const ScenarioSource& source, const Settings& settings, Shard shard = {},
                   const SearchOptions& options = {});

}  // namespace nnemu::explore
