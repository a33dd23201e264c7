#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/explore/effects.h"
#include "runtime/core/time.h"

namespace nnemu::explore {

// Says which faults the search generates.
struct Invention {
  std::vector<EffectKind> effects = all_effects();
  // Device names. If it is empty, all drivers are targets, or the CPU if there are none.
  std::vector<std::string> targets;
  std::uint64_t max_faults = 3;  // The limit for one run.
  bool operator==(const Invention&) const = default;
};

// The settings that, together with the scenario, determine what a search finds.
struct Settings {
  std::uint64_t runs = 1'000;
  std::optional<Invention> invention;
  std::vector<std::string> command;  // If it is empty, the search runs the scenario's workload.
  std::optional<Duration> time_limit;
  bool fail_fast = false;  // If true, the search ends at the first run that fails.
  bool operator==(const Settings&) const = default;
};

}  // namespace nnemu::explore
