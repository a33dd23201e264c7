#include "emulator/report/report.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

double count_in_plan(const StreamReport& stream, Metric metric) {
  double count = 0;
  for (const StreamReport& stage : stream.stages) count += count_in_plan(stage, metric);
  for (const StepReport& step : stream.plan) {
    if (metric == Metric::kSteps && step.device != kInterpreterName) ++count;
    if (metric == Metric::kCpuOperations && step.device == kCpuDeviceName)
      count += static_cast<double>(step.operations.size());
  }
  return count;
}

// A pipeline counts as having a plan if every one of its models has one.
bool has_plan(const StreamReport& stream) {
  const auto is_planned = [](const StreamReport& stage) {
    return stage.model.empty() || !stage.plan.empty();
  };
  return stream.stages.empty() ? !stream.plan.empty() : std::ranges::all_of(stream.stages, is_planned);
}

std::string_view why_figure_is_missing(const StreamReport& stream, Metric metric) {
  switch (metric) {
    case Metric::kFps:
      return stream.fps ? "" : "no time passed";
    case Metric::kMinFps:
      return stream.min_fps ? "" : "the stream ran for less than a second";
    case Metric::kTokensPerSecond:
      if (stream.tokens && stream.tokens->per_second == 0) return "decoding took no time";
      [[fallthrough]];
    case Metric::kFirstToken:
    case Metric::kFirstTokenP99:
      return stream.tokens ? "" : "no stage generated tokens";
    case Metric::kDeviceLoad:
      return stream.bottleneck && !stream.bottleneck->device.empty() ? "" : "the stream used no device";
    case Metric::kEnergyPerFrame:
      return stream.energy_per_frame_joules ? "" : "a device that the stream uses has no 'power'";
    case Metric::kBatteryPerHour:
      return stream.battery_percent_per_hour ? "" : "the phone has no battery, or its power is not known";
    case Metric::kTimeToThrottle:
      if (!stream.throttling) return "no device that the stream uses can throttle";
      return stream.throttling->after ? "" : "the run ended before any throttling";
    default:
      return {};
  }
}

}  // namespace

double share_of(Duration part, Duration whole) {
  return whole > Duration::zero() ? static_cast<double>(part.count()) / static_cast<double>(whole.count())
                                  : 0;
}

Names<Cause::Scope> names_of(Cause::Scope) {
  using enum Cause::Scope;
  static constexpr Named<Cause::Scope> kNames[] = {
      {kCompilation, "compilation"}, {kExecution, "execution"}, {kStep, "step"}};
  return kNames;
}

Names<InputSource> names_of(InputSource) {
  using enum InputSource;
  static constexpr Named<InputSource> kNames[] = {
      {kRandom, "random"}, {kGiven, "given"}, {kProgram, "program"}};
  return kNames;
}

const WaitReport* main_rival(const StreamReport& stream) {
  const bool has_one = !stream.waited_for.empty() && stream.waited_for.front().stream != stream.name;
  return has_one ? &stream.waited_for.front() : nullptr;
}

std::string_view why_unmeasured(const StreamReport& stream, Metric metric) {
  if (metric == Metric::kExecutions || metric == Metric::kOk) return {};
  if (metric == Metric::kSteps || metric == Metric::kCpuOperations)
    return has_plan(stream) ? "" : "there is no plan";
  const bool is_timed =
      !is_count(metric) || metric == Metric::kDropped || (metric == Metric::kLate && stream.deadline);
  if (stream.unknown_cost && is_timed) return "the cost of an operator is unknown";
  if (!is_count(metric))
    return stream.latency.samples == 0 ? "no execution returned a result"
                                       : why_figure_is_missing(stream, metric);
  if (stream.executions == 0) return "there were no executions";
  if (metric == Metric::kLate && !stream.deadline && stream.late == 0) return "the stream has no deadline";
  if (metric == Metric::kWrong && stream.verified + stream.wrong == 0) return "no values were checked";
  return {};
}

std::optional<double> measure(const StreamReport& stream, Metric metric) {
  if (!why_unmeasured(stream, metric).empty()) return std::nullopt;
  const auto latency = [](Duration value) { return std::optional<double>(value.count()); };
  switch (metric) {
    case Metric::kExecutions:
      return stream.executions;
    case Metric::kOk:
      return stream.ok;
    case Metric::kWrong:
      return stream.wrong;
    case Metric::kFailed:
      return stream.failed;
    case Metric::kStuck:
      return stream.stuck;
    case Metric::kDropped:
      return stream.dropped;
    case Metric::kFps:
      return stream.fps;
    case Metric::kMinFps:
      return stream.min_fps;
    case Metric::kTokensPerSecond:
      return stream.tokens->per_second;
    case Metric::kDeviceLoad:
      return 100 * stream.bottleneck->device_load;
    case Metric::kEnergyPerFrame:
      return stream.energy_per_frame_joules;
    case Metric::kBatteryPerHour:
      return stream.battery_percent_per_hour;
    case Metric::kFirstToken:
      return latency(stream.tokens->first_token.mean);
    case Metric::kFirstTokenP99:
      return latency(stream.tokens->first_token.p99);
    case Metric::kTimeToThrottle:
      return latency(*stream.throttling->after);
    case Metric::kFallbacks:
      return stream.fallbacks;
    case Metric::kLate:
      return stream.late;
    case Metric::kRetries:
      return stream.retries;
    case Metric::kSteps:
    case Metric::kCpuOperations:
      return count_in_plan(stream, metric);
    case Metric::kMean:
      return latency(stream.latency.mean);
    case Metric::kMin:
      return latency(stream.latency.min);
    case Metric::kP50:
      return latency(stream.latency.p50);
    case Metric::kP90:
      return latency(stream.latency.p90);
    case Metric::kP95:
      return latency(stream.latency.p95);
    case Metric::kP99:
      return latency(stream.latency.p99);
    case Metric::kMax:
      return latency(stream.latency.max);
    case Metric::kFirstResult:
      return stream.first_result ? latency(*stream.first_result) : std::nullopt;
  }
  return std::nullopt;
}

std::string to_string(Metric metric, double value) {
  if (is_duration(metric)) return to_string(Duration(std::llround(value)));
  if (is_count(metric)) return fmt::format("{:.15g}", value);
  if (metric == Metric::kEnergyPerFrame)
    return value < 1 ? fmt::format("{:.4g} mJ", value * 1e3) : fmt::format("{:.4g} J", value);
  const bool is_percentage = metric == Metric::kDeviceLoad || metric == Metric::kBatteryPerHour;
  return fmt::format("{:.5g}{}", value, is_percentage ? "%" : "");
}

std::string to_string(const ExpectationReport& expectation) {
  return fmt::format("{} {} {}", name_of(expectation.metric), name_of(expectation.bound.comparison),
                     to_string(expectation.metric, expectation.bound.limit));
}

std::string describe_actual(const ExpectationReport& expectation) {
  if (!expectation.actual)
    return fmt::format("was not measured{}{}", expectation.why_unmeasured.empty() ? "" : ": ",
                       expectation.why_unmeasured);
  const double limit = expectation.bound.limit;
  const std::string actual = to_string(expectation.metric, *expectation.actual);
  // Rounding must not hide why the expectation failed.
  const bool looks_equal = *expectation.actual != limit && actual == to_string(expectation.metric, limit);
  if (!looks_equal) return "was " + actual;
  const double excess = *expectation.actual - limit;
  return is_duration(expectation.metric) ? fmt::format("was {} ({:+.0f} ns)", actual, excess)
                                         : fmt::format("was {} ({:+.2g})", actual, excess);
}

}  // namespace nnemu
