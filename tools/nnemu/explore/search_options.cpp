#include "tools/nnemu/explore/search_options.h"

#include <fmt/core.h>

#include <set>
#include <sstream>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::cli {
namespace {

constexpr std::uint64_t kRunsOfProgram = 200;
constexpr std::uint64_t kMaxFaults = 100;

// From any number of lists with commas.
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

SearchOptions::SearchOptions(CommandLine& line) : line_(line) {
  line.option("runs", "N", "Make this many runs; the default is 1,000, or 200 of a command", runs_);
  line.flag("invent-faults",
            "Add faults of its own, and shuffle simultaneous events; the default for a command",
            invent_faults_);
  line.flag("seeds-only", "Vary only the seed; the default for a workload", seeds_only_);
  line.option("effects", "A,B", ("Invent only these of: " + listing(effect_names())).c_str(), effects_);
  line.option("targets", "A,B", "Invent faults for these devices; the default is all but the CPU", targets_);
  line.option("max-faults", "N", "Invent at most this many faults in a run; the default is 3", max_faults_);
  line.flag("fail-fast", "End with the first run that fails", fail_fast_);
  line.option("time-limit", "DURATION",
              "The command fails if it takes longer; the default is 2s plus 10 times its first run",
              time_limit_);
  line.trailing(command_);
}

std::optional<explore::Invention> SearchOptions::invention() const {
  const bool invents = invent_faults_ || !effects_.empty() || !targets_.empty() || max_faults_;
  if (invents && seeds_only_)
    line_.fail("--seeds-only invents no faults", "Leave it out, or the options for invented faults.");
  // Seeds alone seldom tell anything about a program.
  if (seeds_only_ || (!invents && command_.empty())) return std::nullopt;
  explore::Invention invention;
  if (!effects_.empty()) invention.effects = effects_named(words_in(effects_));
  for (const std::string& target : words_in(targets_)) invention.targets.push_back(target);
  invention.max_faults = max_faults_.value_or(invention.max_faults);
  if (invention.max_faults < 1 || invention.max_faults > kMaxFaults)
    line_.fail(fmt::format("--max-faults must be from 1 to {}", kMaxFaults), "Few bugs need more than 3.");
  return invention;
}

explore::Settings SearchOptions::settings() const {
  explore::Settings settings{.invention = invention(), .command = command_, .fail_fast = fail_fast_};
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
