#include "emulator/report/text/baseline.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"
#include "runtime/core/time.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxBaselineRows = 24;
constexpr std::size_t kMaxBaselineDetails = 12;

std::string figure_text(const BaselineCheck& check, const std::optional<double>& value) {
  if (check.figure == "streams") return value ? "present" : "absent";
  if (!value) return "not measured";
  switch (check.unit) {
    case BaselineCheck::Unit::kNanoseconds:
      return to_string(Duration(std::llround(*value)));
    case BaselineCheck::Unit::kJoules:
      return energy_text(*value);
    case BaselineCheck::Unit::kFraction:
      return percent(*value);
    case BaselineCheck::Unit::kPerSecond:
      return fmt::format("{:.1f}/s", *value);
    case BaselineCheck::Unit::kCount:
      break;
  }
  return with_commas(std::llround(*value)) + " accelerated";
}

std::string change_text(const BaselineCheck& check) {
  const bool is_relative =
      check.unit != BaselineCheck::Unit::kFraction && check.unit != BaselineCheck::Unit::kCount;
  if (!is_relative || !check.before || !check.after || *check.before == 0 || *check.before == *check.after)
    return {};
  const double change = *check.after / *check.before - 1;
  return fmt::format("{:+.{}f}%", 100 * change, std::abs(change) < 0.2 ? 1 : 0);
}

Tone tone_of_check(const BaselineCheck& check) {
  if (check.fails()) return Tone::kBad;
  if (check.verdict == BaselineCheck::Verdict::kIgnored) return Tone::kWarning;
  return check.verdict == BaselineCheck::Verdict::kImproved ? Tone::kGood : Tone::kPlain;
}

}  // namespace

BaselineRow row_of(const BaselineCheck& check) {
  const bool shows_threshold = check.verdict == BaselineCheck::Verdict::kRegressed ||
                               check.verdict == BaselineCheck::Verdict::kIgnored;
  return {.subject = check.stage.empty() ? check.stream : fmt::format("{}/{}", check.stream, check.stage),
          .figure = check.figure != "streams" ? check.figure
                                              : std::string(check.stage.empty() ? "stream" : "stage"),
          .before = figure_text(check, check.before),
          .after = figure_text(check, check.after),
          .change = change_text(check),
          .verdict = fmt::format("{}{}", name_of(check.verdict),
                                 shows_threshold ? " (" + check.threshold + ")" : ""),
          .detail = check.detail,
          .tone = tone_of_check(check)};
}

std::string describe(const BaselineCheck& check) {
  const BaselineRow row = row_of(check);
  return fmt::format("{} was {}, and is now {}{}: {}", row.figure, row.before, row.after,
                     row.change.empty() ? "" : " (" + row.change + ")", row.verdict);
}

std::string describe_with_subject(const BaselineCheck& check) {
  std::string text = row_of(check).subject;
  append_part(text, describe(check), ": ");
  if (!check.detail.empty()) append_part(text, check.detail, "; ");
  return text;
}

std::vector<const BaselineCheck*> changed_checks(const BaselineReport& baseline) {
  std::vector<const BaselineCheck*> checks;
  for (const BaselineCheck& check : baseline.checks) {
    if (check.verdict != BaselineCheck::Verdict::kUnchanged) checks.push_back(&check);
  }
  std::ranges::stable_partition(checks, &BaselineCheck::fails);
  return checks;
}

std::string describe_outcome(const BaselineReport& baseline) {
  const auto failing = std::ranges::count_if(baseline.checks, &BaselineCheck::fails);
  const auto ignored =
      std::ranges::count(baseline.checks, BaselineCheck::Verdict::kIgnored, &BaselineCheck::verdict);
  return fmt::format("{} against the baseline{}",
                     failing == 0 ? "no regression" : count_of(failing, "regression"),
                     ignored == 0 ? "" : fmt::format(", apart from {} ignored", ignored));
}

std::string summarize(const BaselineReport& baseline, const TextStyle& style) {
  constexpr TextTable::Align kAligned = TextTable::Align::kRight;
  TextTable changes({{"Changed"}, {}, {"baseline", kAligned}, {"now", kAligned}, {"change", kAligned}, {}});
  TextTable details({{"Baseline"}, {}});
  for (const BaselineCheck* check : changed_checks(baseline)) {
    const BaselineRow row = row_of(*check);
    const std::string subject = row.subject.empty() ? "whole run" : row.subject;
    changes.add({subject, row.figure, row.before, row.after, row.change, {row.verdict, row.tone}});
    if (!row.detail.empty()) details.add({subject, fmt::format("{}: {}", row.figure, row.detail)});
  }
  for (const std::string& note : baseline.notes) details.add({"note", {note, Tone::kFaint}});
  std::string text = changes.render(style, kMaxBaselineRows);
  if (!details.empty()) append_part(text, details.render(style, kMaxBaselineDetails), "\n");
  return text;
}

}  // namespace nnemu
