#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "emulator/analysis/explain/explain.h"
#include "emulator/base/text.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

constexpr std::size_t kKindsAlwaysNamed = 3;

std::string describe_repayment(const StreamExplanation& stream) {
  if (stream.current.start_up <= stream.cpu_alone.start_up) return {};
  const std::string compiling = "Compiling takes " + to_string(stream.current.start_up);
  if (!stream.runs_to_repay) return fmt::format(" {}, which is never repaid.", compiling);
  return fmt::format(" {}, which is repaid after {}.", compiling,
                     count_of(*stream.runs_to_repay, "execution"));
}

}  // namespace

std::string to_arguments(const std::vector<Override>& overrides) {
  std::string text;
  for (const auto& [key, value] : overrides)
    text += fmt::format("{}--set {}", text.empty() ? "" : " ", shell_word(fmt::format("{}={}", key, value)));
  return text;
}

std::string describe_operations(const PlacementReport& placement, const std::vector<std::size_t>& operations,
                                std::size_t max_kinds) {
  struct KindCount {
    std::string_view kind;
    std::size_t count = 0;
  };
  std::vector<KindCount> counts;
  for (const std::size_t operation : operations) {
    const std::string& kind = placement.operations[operation].kind;
    const auto found = std::ranges::find(counts, kind, &KindCount::kind);
    ++(found != counts.end() ? *found : counts.emplace_back(KindCount{kind})).count;
  }
  std::ranges::stable_sort(counts, std::greater(), &KindCount::count);

  std::vector<std::string> words;
  std::size_t others = operations.size();
  for (const auto& [kind, count] : counts) {
    if (words.size() + 1 >= max_kinds && !words.empty() &&
        counts.size() > std::max(max_kinds, kKindsAlwaysNamed))
      break;
    words.push_back(count == 1 ? std::string(kind) : fmt::format("{} {}", with_commas(count), kind));
    others -= count;
  }
  return others > 0 ? fmt::format("{} and {} more", joined(words), with_commas(others)) : joined(words);
}

std::string describe_start(const StreamExplanation& stream) {
  const Trial& current = stream.current;
  if (!current.first_result) return {};
  std::string text = "The first result comes after " + to_string(*current.first_result);
  if (const auto& cpu = stream.cpu_alone.first_result;
      cpu && cpu != current.first_result && !stream.cpu_alone.mostly_fails()) {
    text += fmt::format(", against {} on the CPU alone.{}", to_string(*cpu),
                        current.mostly_fails() ? "" : describe_repayment(stream));
  } else {
    text += ".";
  }
  if (current.next_start_up)
    text += fmt::format(" At the next start it compiles for {}.", to_string(*current.next_start_up));
  return text;
}

std::string describe_gain(const Suggestion& suggestion) {
  using enum Suggestion::Goal;
  if (!suggestion.trial.has_results() || (suggestion.goal != kResults && suggestion.trial.mostly_fails()))
    return "it fails";
  if (suggestion.goal == kResults) return "it then works, in " + to_string(suggestion.after);
  if (suggestion.gain() == Duration::zero()) return "no gain";
  const double share = share_of(suggestion.gain(), std::max(suggestion.before, Duration(1)));
  return fmt::format("{}{} -> {} ({}{})",
                     suggestion.goal == kFirstResult   ? "first result "
                     : suggestion.goal == kNextStartUp ? "next start "
                                                       : "",
                     to_string(suggestion.before), to_string(suggestion.after), share > 0 ? "-" : "+",
                     share > 0.995 && share < 1 ? "99%" : percent(std::abs(share)));
}

}  // namespace nnemu
