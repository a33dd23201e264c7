#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/analysis/explore/effects.h"
#include "runtime/core/time.h"

namespace nnemu::explore {

// Says which faults the search generates.
struct FaultGeneration {
  std::vector<EffectKind> effects = all_effects();
  // The names of the devices that get faults. If it is empty, every device but the CPU gets them, or the CPU
  // if it is the only device.
  std::vector<std::string> targets;
  std::uint64_t max_faults = 3;  // The most faults that are generated for one run.
  bool operator==(const FaultGeneration&) const = default;
};

// The settings that, together with the scenario, determine what a search finds.
struct Settings {
  std::uint64_t runs = 1'000;
  // If this is absent, no faults are generated.
  std::optional<FaultGeneration> generation;
  // The program to run and its arguments. If it is empty, the search runs the scenario's workload.
  std::vector<std::string> command;
  std::optional<Duration> time_limit;
  bool fail_fast = false;  // If true, the search ends at the first run that fails.
  bool operator==(const Settings&) const = default;
};

// One process's part of a search: the runs whose number modulo `count` equals `index`.
struct Shard {
  std::uint64_t share_of(std::uint64_t runs) const { return runs / count + (index < runs % count ? 1 : 0); }
  std::uint64_t run_at(std::uint64_t position) const { return position * count + index; }
  bool is_whole() const { return count == 1; }

  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

std::string describe(Shard shard);  // Returns text such as "0/4".

// Parses "K/N", where K counts from 0. Throws an InputError that names `origin`.
Shard parse_shard(std::string_view text, const std::string& origin);

// Returns this process's shard if Open MPI, MPICH or Slurm started it.
std::optional<Shard> shard_from_launcher();

}  // namespace nnemu::explore
