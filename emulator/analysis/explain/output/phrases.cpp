#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "emulator/analysis/explain/explain.h"
#include "emulator/base/text.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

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
