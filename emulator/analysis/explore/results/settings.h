#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/explore/effects.h"
#include "runtime/core/time.h"

namespace nnemu::explore {

// Which faults to invent.
struct Invention {
  std::vector<EffectKind> effects = all_effects();
  std::vector<std::string> targets;  // Devices. Empty: every driver, or the CPU if there is none.
  std::uint64_t max_faults = 3;      // In one run.
  bool operator==(const Invention&) const = default;
};

// With the scenario, all that decides what a search finds.
struct Settings {
  std::uint64_t runs = 1'000;
  std::optional<Invention> invention;
  std::vector<std::string> command;  // Empty: the scenario's workload.
  std::optional<Duration> time_limit;
  bool fail_fast = false;  // It ends with the first run that fails.
  bool operator==(const Settings&) const = default;
};

}  // namespace nnemu::explore
