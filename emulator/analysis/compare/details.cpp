#include "emulator/analysis/compare/details.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "emulator/report/text/pipelines.h"
#include "emulator/report/text/style.h"
#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

std::string text_or_nothing(const std::optional<Duration>& duration) {
  return duration ? to_string(*duration) : "";
}

std::string throttling_of(const ComparisonRow& row) {
  if (!row.power.thermal || !row.power.mean_watts) return {};
  const std::optional<Duration> after = row.time_until_throttling();
  if (!after) return "never";
  return to_string(*after) + (row.power.thermal->throttled_after ? "" : " (projected)");
}

}  // namespace

std::string describe_basis(const ComparisonReport& comparison, const ComparisonRow& row) {
  if (comparison.unit_is_unused(row)) return "unsupported, so it runs on the CPU";
  std::string text;
  for (const Caveat& caveat : row.stream.caveats) {
    const std::string device = caveat.device == kCpuDeviceName ? "cpu" : caveat.device;
    switch (caveat.kind) {
      case Caveat::Kind::kGuessed:
        append_part(text, device + " guessed", "; ");
        break;
      case Caveat::Kind::kUnlikeFitted:
        append_part(text, device + ": " + caveat.detail, "; ");
        break;
      case Caveat::Kind::kUnknownError:
        append_part(text, device + ": error unknown", "; ");
        break;
      case Caveat::Kind::kEstimatedWork:
        append_part(text, "work depends on input values", "; ");
        break;
    }
  }
  return text.empty() && row.stream.estimate ? "fitted" : text;
}

std::vector<ExtraFigure> extra_figures(const ComparisonRow& row) {
  const auto nanoseconds = [](const std::optional<Duration>& duration) {
    return duration ? std::optional(static_cast<double>(duration->count())) : std::nullopt;
  };
  const PowerReport& power = row.power;
  return {
      {"start_up_ns", nanoseconds(row.start_up())},
      {"cached_start_up_ns", nanoseconds(row.cached_start_up())},
      {"energy_per_result_joules", row.energy_per_result()},
      {"mean_watts", power.mean_watts},
      {"battery_drain_per_hour", power.battery ? std::optional(power.battery->drain_per_hour) : std::nullopt},
      {"peak_celsius", power.thermal ? std::optional(power.thermal->peak_celsius) : std::nullopt},
      {"time_until_throttling_ns", nanoseconds(row.time_until_throttling())},
      {"dropped", static_cast<double>(row.stream.dropped)},
      {"fps", row.stream.fps},
      {"first_token_ns", measure(row.stream, Metric::kFirstToken)},
      {"tokens_per_second", measure(row.stream, Metric::kTokensPerSecond)}};
}

bool is_shown_with_details(const ComparisonReport& comparison, Criterion criterion) {
  return !comparison.has_axis(kUnitAxis) || criterion == Criterion::kP50 || unit_of(criterion).empty();
}

std::vector<DetailColumn> detail_columns(const ComparisonReport& comparison) {
  std::vector<DetailColumn> columns;
  const auto add = [&](std::string heading, const auto& cell_of) {
    DetailColumn& column = columns.emplace_back(DetailColumn{std::move(heading)});
    for (const ComparisonRow& row : comparison.rows) column.cells.push_back(cell_of(row));
  };
  add("80% range of p50",
      [](const ComparisonRow& row) { return row.stream.estimate ? to_string(*row.stream.estimate) : ""; });
  if (comparison.has_axis(kUnitAxis)) {
    add("start-up", [](const ComparisonRow& row) { return text_or_nothing(row.start_up()); });
    add("cached", [](const ComparisonRow& row) { return text_or_nothing(row.cached_start_up()); });
    add("energy", [](const ComparisonRow& row) {
      const std::optional<double> joules = row.energy_per_result();
      return joules ? energy_text(*joules) : "";
    });
  } else {
    const auto add_metric = [&](std::string heading, Metric metric) {
      add(std::move(heading), [&](const ComparisonRow& row) {
        const std::optional<double> value = measure(row.stream, metric);
        if (!value) return std::string();
        return metric == Metric::kFps || metric == Metric::kTokensPerSecond ? rate_text(*value)
                                                                            : to_string(metric, *value);
      });
    };
    const auto has_frames = [](const ComparisonRow& row) {
      return row.stream.dropped > 0 || (!row.stream.stages.empty() && !row.stream.tokens);
    };
    if (std::ranges::any_of(comparison.rows, has_frames)) {
      add_metric("fps", Metric::kFps);
      add_metric("dropped", Metric::kDropped);
    }
    add_metric("first token", Metric::kFirstToken);
    add_metric("tokens/s", Metric::kTokensPerSecond);
    add("battery an hour", [](const ComparisonRow& row) {
      return row.power.battery ? percent(row.power.battery->drain_per_hour) : "";
    });
    add("throttles after", throttling_of);
  }
  add("basis", [&](const ComparisonRow& row) { return describe_basis(comparison, row); });
  columns.back().is_number = false;
  return columns;
}

}  // namespace nnemu
