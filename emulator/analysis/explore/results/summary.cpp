#include "emulator/analysis/explore/results/summary.h"

#include <algorithm>
#include <sstream>

#include "emulator/base/text.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

constexpr std::size_t kOutputLinesShown = 3;
constexpr Duration kTimeLimitForReplay = std::chrono::seconds(30);

std::string describe_scope(const Exploration& exploration) {
  std::string text = fmt::format("{} from seed {}", count_of(exploration.runs, "run"), exploration.seed);
  if (exploration.settings.generation)
    text += fmt::format(", with generated faults ({})", count_of(exploration.trials, "trial"));
  if (!exploration.shard.is_whole()) text += ", as shard " + describe(exploration.shard);
  return text;
}

std::string describe_size(const Exploration& exploration, const Finding& finding) {
  std::string text = finding.faults.empty() ? "no fault" : count_of(finding.faults.size(), "fault");
  if (exploration.settings.command.empty()) text += ", " + count_of(finding.executions, "execution");
  if (finding.seed != exploration.seed) text += fmt::format(", seed {}", finding.seed);
  if (finding.shuffled) text += ", shuffled ties";
  return text;
}

std::vector<std::string> last_lines(const std::string& output) {
  std::vector<std::string> lines;
  std::istringstream text(output);
  for (std::string line; std::getline(text, line);) lines.push_back(printable(line));
  lines.erase(lines.begin(), lines.end() - std::min(lines.size(), kOutputLinesShown));
  return lines;
}

std::string describe_finding(const Exploration& exploration, std::size_t at,
                             std::span<const std::string> files, const TextStyle& style) {
  const Finding& finding = exploration.findings[at];
  std::string text = fmt::format(
      "{:>3}. {}\n", at + 1,
      style.paint(finding.inevitable ? Tone::kWarning : Tone::kBad, describe_symptom(exploration, finding)));
  const auto add = [&](std::string_view label, std::string_view words) {
    text += fmt::format("     {} {}\n", style.paint(Tone::kFaint, fmt::format("{:<8}", label)), words);
  };
  if (!finding.cause.empty()) add("when", printable(finding.cause));
  for (const std::string& cause : finding.other_causes) add("or when", printable(cause));
  add("seen in", fmt::format("{}, first in run {}", count_of(finding.runs, "run"), finding.first_run));
  add("needs", describe_size(exploration, finding));
  for (const std::string& fault : finding.faults) add("", printable(fault));
  std::string_view label = "printed";
  for (const std::string& line : last_lines(finding.output)) add(std::exchange(label, ""), line);
  if (!finding.reproduced) {
    add("warning", exploration.interrupted
                       ? "it may not be fully shrunk, and was not tried again"
                       : "it did not fail when tried again, so it depends on something outside the scenario");
  }
  if (at < files.size()) add("replay", replay_command(exploration, finding, files[at]));
  return text;
}

std::string_view heading_for(const Finding& finding) {
  if (finding.symptom.is_nnemu_bug())
    return "Bugs in nnemu itself, not in your scenario. Please report them.";
  if (finding.symptom.kind == Symptom::Kind::kProgram)
    return finding.inevitable ? "Aborts after corruption, which may be the program's own check of its results"
                              : "Failures of the program";
  if (finding.symptom.kind == Symptom::Kind::kLimit) return "Runs that exceeded a limit and were not checked";
  return finding.inevitable ? "Direct results of a hang or corruption. --effects fail,crash,delay,malformed "
                              "leaves these out."
                            : "Failed expectations";
}

std::string describe_verdict(const Exploration& exploration, const TextStyle& style) {
  if (exploration.inconclusive)
    return fmt::format("{}: {}.\n", style.paint(Tone::kBad, "INCONCLUSIVE"),
                       printable(*exploration.inconclusive));
  const std::string counts =
      fmt::format("{} of {} failed, with {}", with_commas(exploration.failed_runs()),
                  count_of(exploration.runs, "run"), count_of(exploration.findings.size(), "cause"));
  const bool passed = exploration.findings.empty();
  const std::string verdict = exploration.interrupted ? style.paint(Tone::kWarning, "INTERRUPTED")
                              : passed                ? style.paint(Tone::kGood, "PASSED")
                                                      : style.paint(Tone::kBad, "FAILED");
  return fmt::format("{}: {}\n", verdict, passed ? "no run failed" : counts);
}

}  // namespace

std::string describe_symptom(const Exploration& exploration, const Finding& finding) {
  const Symptom& symptom = finding.symptom;
  const std::vector<std::string>& command = exploration.settings.command;
  if (symptom.kind == Symptom::Kind::kProgram && !command.empty())
    return printable(command[0] + " " + symptom.name + (symptom.detail.empty() ? "" : ": " + symptom.detail));
  if (symptom.kind == Symptom::Kind::kInternalError) return "internal error: " + printable(symptom.name);
  if (symptom.kind == Symptom::Kind::kLimit) return printable(symptom.detail);
  return printable((symptom.is_nnemu_bug() ? symptom.name : symptom.stream) + ": " + symptom.detail);
}

std::string replay_command(const Exploration& exploration, const Finding& finding, const std::string& file) {
  const Settings& settings = exploration.settings;
  const std::string scenario = shell_word(file.starts_with('-') ? "./" + file : file);
  if (finding.symptom.kind == Symptom::Kind::kInvariant)
    return fmt::format("nnemu explore {} --runs 1", scenario);
  if (settings.command.empty()) return "nnemu run " + scenario;
  std::string line = "nnemu exec " + scenario;
  if (finding.symptom.name == kPastTimeLimit)
    line += " --time-limit " + to_yaml(settings.time_limit.value_or(kTimeLimitForReplay));
  line += " --";
  for (const std::string& word : settings.command) line += " " + shell_word(word);
  return line;
}

std::string summarize(const Exploration& exploration, std::span<const std::string> files,
                      const TextStyle& style) {
  std::string text = fmt::format("{}: {}\n", style.paint(Tone::kHeading, printable(exploration.file)),
                                 describe_scope(exploration));
  std::string_view heading;
  for (std::size_t at = 0; at < exploration.findings.size(); ++at) {
    const std::string_view next = heading_for(exploration.findings[at]);
    if (std::exchange(heading, next) != next)
      text += fmt::format("\n{}\n", style.paint(Tone::kHeading, heading));
    text += describe_finding(exploration, at, files, style);
  }
  text += "\n" + describe_verdict(exploration, style);
  return text;
}

}  // namespace nnemu::explore
