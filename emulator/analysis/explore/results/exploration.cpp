#include "emulator/analysis/explore/results/exploration.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/core/assert.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

// Merges the findings of each group into the first of them.
void join_groups(std::vector<Finding>& findings) {
  std::map<std::string, Finding> joined;
  for (Finding& finding : findings) {
    const auto [entry, is_new] = joined.try_emplace(finding.group, finding);
    if (!is_new) entry->second.runs += finding.runs;
  }
  findings.clear();
  for (auto& [group, finding] : joined) findings.push_back(std::move(finding));
}

// A program that falls back from device to device hits its bug on whichever device it has reached. Two
// findings therefore count as one bug if they have the same exit and output, and one's kinds of fault include
// the other's.
bool is_same_bug(const Finding& simpler, const Finding& finding) {
  return finding.symptom.kind == Symptom::Kind::kProgram && finding.symptom.matches(simpler.symptom) &&
         finding.output == simpler.output && std::ranges::includes(finding.fault_kinds, simpler.fault_kinds);
}

void join_same_bugs(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(!finding.reproduced, finding.fault_kinds.size());
  });
  for (Finding& finding : std::exchange(findings, {})) {
    const auto bug =
        std::ranges::find_if(findings, [&](const Finding& simpler) { return is_same_bug(simpler, finding); });
    if (bug == findings.end()) {
      findings.push_back(std::move(finding));
      continue;
    }
    bug->runs += finding.runs;
    bug->first_run = std::min(bug->first_run, finding.first_run);
    bug->other_causes.push_back(std::move(finding.cause));
  }
}

void sort_by_interest(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.symptom.kind, !finding.reproduced, finding.inevitable,
                      finding.symptom.name == kHangsForever, finding.faults.size(), finding.executions,
                      finding.first_run);
  });
}

std::string_view difference(const Exploration& one, const Exploration& other) {
  if (one.version != other.version) return "version of nnemu";
  if (one.seed != other.seed) return "seed";
  if (one.digest != other.digest) return "scenario, model, profile or input";
  if (one.settings.runs != other.settings.runs) return "number of runs";
  if (one.settings.command != other.settings.command) return "command";
  if (one.settings != other.settings) return "choice of options";
  return one.shard.count != other.shard.count ? "number of shards" : "";
}

void check_shards(const std::vector<ShardFile>& sorted) {
  const ShardFile& first = sorted.front();
  for (const auto& [name, part] : sorted) {
    if (const std::string_view what = difference(first.exploration, part); !what.empty()) {
      throw InputError({name}, fmt::format("it has a different {} from {}", what, first.name),
                       "Merge only the shards of one search.");
    }
    if (part.interrupted || (!part.shard.is_whole() && part.runs != part.shard.share_of(part.settings.runs)))
      throw InputError({name}, "this shard did not finish", "Run it again.");
  }
  const auto index_of = [](const ShardFile& file) { return file.exploration.shard.index; };
  if (const auto duplicate = std::ranges::adjacent_find(sorted, {}, index_of); duplicate != sorted.end()) {
    throw InputError(
        {duplicate[1].name},
        fmt::format("it is shard {}, and so is {}", describe(duplicate->exploration.shard), duplicate->name),
        "Give each shard once.");
  }
  Shard missing{0, first.exploration.shard.count};
  if (sorted.size() == missing.count) return;
  while (missing.index < sorted.size() && index_of(sorted[missing.index]) == missing.index) ++missing.index;
  throw InputError({"--merge"},
                   fmt::format("shard {} is missing: only {} of {} are given", describe(missing),
                               sorted.size(), missing.count),
                   "Give the JSON of every shard.");
}

}  // namespace

std::uint64_t Exploration::failed_runs() const {
  std::uint64_t total = 0;
  for (const Finding& finding : findings) total += finding.runs;
  return total;
}

std::string group_name(const Symptom& symptom, const std::string& cause) {
  if (!cause.empty()) return fmt::format("{} when {}", symptom.name, cause);
  return symptom.stream.empty() ? symptom.name : fmt::format("{} in {}", symptom.name, symptom.stream);
}

void arrange_findings(Exploration& exploration) {
  sort_by_interest(exploration.findings);
  if (!exploration.shard.is_whole()) return;
  std::map<std::string, std::uint64_t> first_runs;
  for (Finding& finding : exploration.findings) {
    finding.group = group_name(finding.symptom, finding.cause);
    std::uint64_t& first = first_runs.try_emplace(finding.group, finding.first_run).first->second;
    first = std::min(first, finding.first_run);
  }
  join_groups(exploration.findings);
  for (Finding& finding : exploration.findings) finding.first_run = first_runs[finding.group];
  sort_by_interest(exploration.findings);
  join_same_bugs(exploration.findings);
  sort_by_interest(exploration.findings);
}

Exploration merge(std::vector<ShardFile> shards) {
  NNEMU_ASSERT(!shards.empty());
  std::ranges::stable_sort(shards, {}, [](const ShardFile& file) { return file.exploration.shard.index; });
  check_shards(shards);
  Exploration whole = std::move(shards[0].exploration);
  for (auto& [name, part] : std::span(shards).subspan(1)) {
    if (!part.inconclusive) whole.inconclusive.reset();
    whole.runs += part.runs;
    whole.trials += part.trials;
    std::ranges::move(part.findings, std::back_inserter(whole.findings));
  }
  whole.shard = {};
  std::ranges::sort(whole.findings, {}, &Finding::first_run);
  join_groups(whole.findings);
  arrange_findings(whole);
  return whole;
}

}  // namespace nnemu::explore
