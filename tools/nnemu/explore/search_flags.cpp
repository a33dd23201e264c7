#include "tools/nnemu/explore/search_flags.h"

#include <set>
#include <sstream>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::cli {
namespace {

constexpr std::uint64_t kRunsOfProgram = 200;
constexpr std::uint64_t kMaxFaults = 100;

// Collects the words of several comma-separated lists.
std::set<std::string> words_in(const std::vector<std::string>& lists) {
  std::set<std::string> words;
  for (const std::string& list : lists) {
    std::istringstream text(list);
    for (std::string word; std::getline(text, word, ',');) words.emplace(reader::trimmed(word));
  }
  return words;
}

std::vector<std::string_view> effect_names() {
  std::vector<std::string_view> names;
  for (const auto& [effect, name] : names_of(explore::EffectKind())) names.push_back(name);
  return names;
}

std::vector<explore::EffectKind> effects_named(const std::set<std::string>& words) {
  std::set<explore::EffectKind> effects;
  for (const std::string& word : words) {
    if (const auto effect = find_by_name<explore::EffectKind>(word)) {
      effects.insert(*effect);
      continue;
    }
    throw InputError({"--effects"}, "there is no effect " + in_quotes(word), suggest(word, effect_names()));
  }
  return {effects.begin(), effects.end()};
}

}  // namespace

SearchFlags::SearchFlags(CommandLine& line) : line_(line) {
  line.option("runs", "N", "The number of runs; the default is 1,000, or 200 for a command", runs_);
  line.flag("invent-faults", "Generate faults and shuffle simultaneous events; the default for a command",
            invent_faults_);
  line.flag("seeds-only", "Vary only the seed; the default for a workload", seeds_only_);
  line.option("effects", "A,B", ("Generate only these effects, out of: " + listing(effect_names())).c_str(),
              effects_);
  line.option("targets", "A,B", "Generate faults for these devices; the default is all but the CPU",
              targets_);
  line.option("max-faults", "N", "Generate at most this many faults in a run; the default is 3", max_faults_);
  line.flag("fail-fast", "Stop at the first run that fails", fail_fast_);
  line.option("time-limit", "DURATION",
              "The command fails if it takes longer; the default is 2s plus 10 times its first run",
              time_limit_);
  line.trailing(command_);
}

std::optional<explore::FaultGeneration> SearchFlags::generation() const {
  const bool generates = invent_faults_ || !effects_.empty() || !targets_.empty() || max_faults_;
  if (generates && seeds_only_)
    line_.fail("--seeds-only generates no faults", "Remove it, or remove the options for generated faults.");
  // A program gets generated faults by default, because varying only the seed rarely changes its behaviour.
  if (seeds_only_ || (!generates && command_.empty())) return std::nullopt;
  explore::FaultGeneration generation;
  if (!effects_.empty()) generation.effects = effects_named(words_in(effects_));
  for (const std::string& target : words_in(targets_)) generation.targets.push_back(target);
  generation.max_faults = max_faults_.value_or(generation.max_faults);
  if (generation.max_faults < 1 || generation.max_faults > kMaxFaults)
    line_.fail(fmt::format("--max-faults must be from 1 to {}", kMaxFaults), "Few bugs need more than 3.");
  return generation;
}

explore::Settings SearchFlags::settings() const {
  explore::Settings settings{.generation = generation(), .command = command_, .fail_fast = fail_fast_};
  settings.runs = runs_.value_or(command_.empty() ? settings.runs : kRunsOfProgram);
  if (settings.runs == 0)
    line_.fail("--runs must be at least 1", "--runs 1 --seeds-only checks the scenario as it is written.");
  if (time_limit_ && command_.empty())
    line_.fail("--time-limit is for a command",
               "Leave it out: a workload runs in virtual time, and always ends.");
  settings.time_limit = time_limit_;
  return settings;
}

}  // namespace nnemu::cli
