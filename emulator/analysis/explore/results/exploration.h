#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/results/shard.h"
#include "emulator/analysis/explore/trial/symptom.h"

// What a search found, as plain data. docs/explore.md describes each field under its name in JSON.
namespace nnemu::explore {

// The runs that failed for one cause, and what the first of them shrank to.
struct Finding {
  std::string group;
  std::uint64_t runs = 0;
  std::uint64_t first_run = 0;
  Symptom symptom;
  std::string cause;
  std::vector<std::string> mishaps;
  std::vector<std::string> other_causes;  // That a program fails for in the same way.
  bool inevitable = false;
  bool reproduced = false;  // The symptom came again from the text of `scenario`.
  std::vector<std::string> faults;
  std::uint64_t seed = 0;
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
  std::string folder;  // Where the paths in findings start.
  std::string digest;  // Of the scenario's text, with its overrides.
  std::uint64_t seed = 0;
  Settings settings;
  Shard shard;
  bool interrupted = false;
  std::optional<std::string> inconclusive;  // Why no run could have found anything, if none could.
  std::uint64_t runs = 0;
  std::uint64_t trials = 0;  // Shrinking aside, since each shard shrinks its own findings.
  std::vector<Finding> findings;
};

// A fault that troubles several streams is one cause.
std::string group_name(const Symptom& symptom, const std::string& cause);

// Puts the findings in order of interest. In a whole search it also joins those that shrank to the same
// cause, or are other ways to one bug in a program. A shard cannot, since the first run of a group may be in
// another.
void arrange_findings(Exploration& exploration);

struct ShardFile {
  std::string name;
  Exploration exploration;
};

// Exactly what one process would have found. Throws InputError unless these are all the shards of one search,
// each once and finished.
Exploration merge(std::vector<ShardFile> shards);

}  // namespace nnemu::explore
