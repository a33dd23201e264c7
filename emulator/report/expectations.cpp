#include "emulator/report/expectations.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace nnemu {
namespace {

std::span<const Expectation> stated_for(const Scenario& scenario, std::size_t client) {
  const StreamSpec* stream = scenario.stream_for(static_cast<ClientIndex>(client));
  return stream != nullptr ? stream->expect : std::span<const Expectation>();
}

ExpectationReport report_unmeasured(const std::string& stream, const Expectation& expectation,
                                    std::string_view reason) {
  return {.stream = stream,
          .metric = expectation.metric,
          .bound = expectation.bound,
          .held = false,
          .where = expectation.where,
          .why_unmeasured = std::string(reason)};
}

// A stream that never throttled has no time to throttle. If it ran for at least as long as a lower limit
// asks, this returns how long it ran, which is enough to meet that limit.
std::optional<double> time_known_to_be_unthrottled(const StreamReport& stream,
                                                   const Expectation& expectation) {
  const Comparison comparison = expectation.bound.comparison;
  if (expectation.metric != Metric::kTimeToThrottle || !stream.throttling || stream.latency.samples == 0 ||
      (comparison != Comparison::kGreater && comparison != Comparison::kGreaterOrEqual))
    return std::nullopt;
  const auto observed = static_cast<double>(stream.throttling->observed.count());
  return expectation.bound.holds_for(observed) ? std::optional(observed) : std::nullopt;
}

ExpectationReport judge_expectation(const StreamReport& stream, Expectation expectation) {
  if (expectation.percent)
    expectation.bound.limit = *expectation.percent * static_cast<double>(stream.executions) / 100;
  std::optional<double> actual = measure(stream, expectation.metric);
  if (!actual) actual = time_known_to_be_unthrottled(stream, expectation);
  if (!actual) {
    ExpectationReport unmeasured =
        report_unmeasured(stream.name, expectation, why_unmeasured(stream, expectation.metric));
    // `>= 0` asserts nothing. A scenario uses it to switch a default expectation off.
    unmeasured.held =
        expectation.bound.comparison == Comparison::kGreaterOrEqual && expectation.bound.limit == 0;
    return unmeasured;
  }
  return {.stream = stream.name,
          .metric = expectation.metric,
          .bound = expectation.bound,
          .actual = actual,
          .held = expectation.bound.holds_for(*actual),
          .where = expectation.where};
}

// The user did not ask for the default expectations, so one whose metric was not measured is left out.
void judge_defaults(const StreamReport& stream, std::span<const Expectation> stated,
                    std::initializer_list<Metric> must_be_zero, std::vector<ExpectationReport>& results) {
  for (const Metric metric : must_be_zero) {
    if (std::ranges::count(stated, metric, &Expectation::metric) > 0 || !measure(stream, metric)) continue;
    results.emplace_back(judge_expectation(stream, {metric})).by_default = true;
  }
}

// TFLite does not tell a delegate about the inferences of a graph in which the delegate has no partition.
bool runs_unseen(const StreamReport& compilation) {
  const auto is_on_cpu = [](const PartitionReport& partition) {
    return partition.delegate == kCpuDelegateName;
  };
  return compilation.framework == Framework::kTflite && !compilation.partitions.empty() &&
         std::ranges::all_of(compilation.partitions, is_on_cpu);
}

ExpectationReport judge_compilation(const StreamReport& compilation, const Expectation& expectation) {
  if (expectation.metric == Metric::kRetries)
    return report_unmeasured(compilation.name, expectation,
                             "a program's retries cannot be distinguished from new executions");
  if (runs_unseen(compilation) && !measure(compilation, expectation.metric)) {
    ExpectationReport result = judge_expectation(compilation, expectation);
    result.why_unmeasured = "no node was delegated, so TFLite ran the model without calling nnemu";
    return result;
  }
  return judge_expectation(compilation, expectation);
}

}  // namespace

std::vector<ExpectationReport> judge_workload(const std::vector<StreamReport>& streams,
                                              const Scenario& scenario) {
  std::vector<ExpectationReport> results;
  for (std::size_t at = 0; at < streams.size(); ++at) {
    const std::span<const Expectation> expect = stated_for(scenario, at);
    for (const Expectation& expectation : expect)
      results.push_back(judge_expectation(streams[at], expectation));
    // A run of a stage that goes wrong counts against its frame.
    if (!streams[at].share)
      judge_defaults(streams[at], expect, {Metric::kFailed, Metric::kWrong, Metric::kStuck}, results);
  }
  return results;
}

bool is_abandoned(const StreamReport& compilation) {
  return compilation.executions == 0 && !runs_unseen(compilation);
}

std::vector<ExpectationReport> judge_program(const std::vector<StreamReport>& compilations,
                                             const Scenario& scenario) {
  // A workload of one stream applies to every compilation of the program.
  const bool one_for_all = scenario.workload.size() == 1;
  const bool any_executed =
      std::ranges::any_of(compilations, [](const StreamReport& stream) { return stream.executions > 0; });
  std::vector<ExpectationReport> results;
  for (std::size_t at = 0; at < compilations.size(); ++at) {
    const StreamReport& compilation = compilations[at];
    const std::span<const Expectation> expect = stated_for(scenario, at);
    const bool abandoned = one_for_all && any_executed && is_abandoned(compilation);
    for (const Expectation& expectation : expect) {
      ExpectationReport result = judge_compilation(compilation, expectation);
      if (result.actual || !abandoned) results.push_back(std::move(result));
    }
    judge_defaults(compilation, expect, {Metric::kWrong, Metric::kStuck}, results);
  }
  for (std::size_t at = compilations.size(); at < scenario.workload.size(); ++at) {
    const StreamSpec& missing = scenario.workload[at];
    for (const Expectation& expectation : missing.expect)
      results.push_back(report_unmeasured(missing.name, expectation, "the program never compiled it"));
  }
  return results;
}

}  // namespace nnemu
