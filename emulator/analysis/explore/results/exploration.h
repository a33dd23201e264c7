#pragma once

#include "emulator/analysis/explore/results/exploration.h"

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/symptom.h"

// What a search found, as plain data. docs/explore.md describes each field under its name in JSON.
namespace nnemu::explore {

// A group of runs that failed for the same cause. It describes the first of them after shrinking, which
// simplifies a run as far as possible while it still fails.
struct Finding {
  std::string group;
  std::uint64_t runs = 0;
  std::uint64_t first_run = 0;
  Symptom symptom;
  std::string cause;
  std::vector<std::string> fault_kinds;
  std::vector<std::string> other_causes;  // Other causes that make the program fail in the same way.
  // True if the failure is the direct result of a generated hang or corruption. See is_inevitable().
  bool inevitable = false;
  bool reproduced = false;  // True if running the text in `scenario` showed the symptom again.
  std::vector<std::string> faults;
  std::uint64_t seed = 0;
  // True if the shrunk scenario has `ties: shuffled`.
  bool shuffled = false;
  std::uint64_t executions = 0;
  std::string output;
  std::string scenario;
};

struct Exploration {
  std::uint64_t failed_runs() const;
  bool passed() const { return findings.empty() && !interrupted && !inconclusive; }

  std::string version;
  std::string file;
  std::string folder;  // Relative paths in the findings are resolved against this folder.
  // A hash of the scenario's text with its overrides, which identifies the shards of one search. The command
  // appends a hash of the files that the scenario names.
  std::string digest;
  std::uint64_t seed = 0;
  Settings settings;
  Shard shard;
  bool interrupted = false;
  std::optional<std::string> inconclusive;  // If no run could have found anything, this says why.
  std::uint64_t runs = 0;
  // The number of simulations, since a run makes one for each fault that it adds, and more to isolate the
  // cause of a failure. Those made for the final shrinking are not counted, because each shard shrinks its
  // own findings.
  std::uint64_t trials = 0;
  std::vector<Finding> findings;
};

// Names a group of failures. A fault that affects several streams counts as one cause.
std::string group_name(const Symptom& symptom, const std::string& cause);

// Sorts the findings, most interesting first. For a whole search, it also merges findings that shrank to the
// same cause or that reach the same bug in a program. A shard cannot merge them, because the first run of a
// group may be in another shard.
void arrange_findings(Exploration& exploration);

struct ShardFile {
  std::string name;
  Exploration exploration;
};

// Combines shards into exactly what one process would have found. Throws InputError unless every shard of one
// search is given once and has finished.
Exploration merge(std::vector<ShardFile> shards);

void write_json(const Exploration& exploration, std::ostream& out);

// Reads a file that write_json() wrote. Throws InputError for any other file.
Exploration read_exploration(const std::filesystem::path& file);

}  // namespace nnemu::explore
