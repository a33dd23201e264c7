#include "emulator/report/baseline/thresholds.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Says what a threshold may be besides a percentage.
enum class AmountKind { kNone, kDuration, kCount };

struct ThresholdRow {
  std::string_view figure;
  std::string_view group;  // A name that sets several figures at once. It may be empty.
  AmountKind amount;
  std::string_view initial;
};

// The tail and the first result rest on few executions, so they move more than the mean when a change shifts
// the random numbers.
constexpr ThresholdRow kThresholdRows[] = {
    {"mean", "latency", AmountKind::kDuration, "5%"},
    {"p50", "latency", AmountKind::kDuration, "5%"},
    {"p99", "latency", AmountKind::kDuration, "10%"},
    {"first_result", "latency", AmountKind::kDuration, "10%"},
    {"first_token", "latency", AmountKind::kDuration, "5%"},
    {"energy", "", AmountKind::kNone, "5%"},
    {"fps", "", AmountKind::kNone, "5%"},
    {"tokens_per_second", "", AmountKind::kNone, "5%"},
    {"placement", "", AmountKind::kCount, "0"},
    {"failed", "failures", AmountKind::kCount, "0"},
    {"wrong", "failures", AmountKind::kCount, "0"},
    {"stuck", "failures", AmountKind::kCount, "0"},
    {"fallbacks", "failures", AmountKind::kCount, "0"},
    {"retries", "failures", AmountKind::kCount, "0"},
    {"late", "failures", AmountKind::kCount, "0"},
    {"dropped", "failures", AmountKind::kCount, "0"},
    {"streams", "", AmountKind::kNone, "0"},
};

Threshold read_threshold(const ThresholdRow& row, std::string_view text, const std::string& origin) {
  Threshold threshold{.text = std::string(text)};
  if (equal_ignoring_case(text, "off")) return {.is_off = true, .text = "off"};
  const auto fail = [&](std::string_view forms) {
    return InputError({origin}, fmt::format("{} is not a threshold for {}", in_quotes(text), row.figure),
                      fmt::format("Write {}.", forms));
  };
  std::string_view unit = text;
  const std::optional<double> number = reader::take_number(unit);
  unit = reader::trimmed(unit);
  const bool is_valid = number && std::isfinite(*number) && *number >= 0;
  if (is_valid && *number == 0 && unit.empty()) return threshold;
  if (row.figure == "streams") throw fail("off, to let streams and stages be removed");

  if (is_valid && unit == "%") {
    threshold.fraction = *number / 100;
  } else if (row.amount == AmountKind::kDuration) {
    if (!is_valid || unit.empty()) throw fail("a percentage such as 10%, a duration such as 2ms, or off");
    const reader::Node node{
        .kind = reader::Node::Kind::kScalar,
        .source = std::make_shared<const reader::Source>(reader::Source{origin}),
        .key = std::make_shared<const reader::Node>(reader::Node{.text = std::string(row.figure)}),
        .text = std::string(text)};
    threshold.amount = static_cast<double>(reader::DurationSyntax::read(node).count());
  } else if (row.amount == AmountKind::kCount) {
    if (!is_valid || !unit.empty() || *number != std::floor(*number))
      throw fail("a whole number such as 3, a percentage such as 1%, or off");
    threshold.amount = *number;
  } else {
    throw fail("a percentage such as 10%, or off");
  }
  return threshold;
}

std::vector<std::string_view> threshold_names() {
  std::vector<std::string_view> names;
  for (const ThresholdRow& row : kThresholdRows) {
    if (!row.group.empty() && std::ranges::count(names, row.group) == 0) names.push_back(row.group);
    names.push_back(row.figure);
  }
  return names;
}

}  // namespace

Thresholds::Thresholds() {
  for (const ThresholdRow& row : kThresholdRows)
    by_figure_[row.figure] = read_threshold(row, row.initial, "");
}

void Thresholds::set(std::string_view assignment) {
  const std::string origin = "--threshold " + printable(assignment);
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError({origin}, "there is no '='", "Write FIGURE=LIMIT, as in latency=10%.");
  const std::string name = to_lower(reader::trimmed(assignment.substr(0, equals)));
  const std::vector<std::string_view> known = threshold_names();
  if (std::ranges::count(known, name) == 0)
    throw InputError({origin}, "there is no figure " + in_quotes(name), suggest(name, known));
  for (const ThresholdRow& row : kThresholdRows) {
    if (row.figure == name || row.group == name)
      by_figure_[row.figure] = read_threshold(row, reader::trimmed(assignment.substr(equals + 1)), origin);
  }
}

const Threshold& Thresholds::of(std::string_view figure) const { return by_figure_.at(figure); }

}  // namespace nnemu
