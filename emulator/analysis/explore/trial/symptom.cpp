#include "emulator/analysis/explore/trial/symptom.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

int rank_of(const ExpectationReport* expectation) {
  constexpr Metric kRoots[] = {Metric::kStuck, Metric::kWrong, Metric::kFailed};
  return static_cast<int>(std::ranges::find(kRoots, expectation->metric) - kRoots);
}

// The key is the full name of a stream or stage.
using ExecutionCounts = std::map<std::string, std::uint64_t>;

ExecutionCounts count_executions(const Report& report) {
  ExecutionCounts counts;
  for (const StreamReport& stream : report.streams) {
    counts.emplace(stream.name, stream.executions);
    for (const StreamReport& stage : stream.stages)
      counts.emplace(stream.name + '/' + stage.name, stage.executions);
  }
  return counts;
}

std::string_view how_it_missed(const ExpectationReport& expectation, const ExecutionCounts& counts) {
  if (!expectation.actual) return "has no value";
  const Bound& bound = expectation.bound;
  if (bound.comparison == Comparison::kNotEqual) return "has the forbidden value";
  const bool is_ceiling = bound.comparison == Comparison::kLess;
  if (*expectation.actual > bound.limit || is_ceiling) return "too high";
  // A count that the stream is too short to reach is a different symptom. Otherwise shortening a stream would
  // appear to reproduce the failure that is being shrunk.
  const auto executions = static_cast<double>(counts.at(expectation.stream));
  // The metrics up to kLate are counts of executions.
  const bool counts_executions = expectation.metric <= Metric::kLate;
  return counts_executions && executions <= bound.limit && !bound.holds_for(executions) ? "out of reach"
                                                                                        : "too low";
}

// A shell that runs the program reports a signal as status 128 + N, as nnemu does, so both cases are handled
// alike.
Symptom::ProgramExit kind_of_exit(const CommandEnding& ending) {
  const int signal = ending.exit_status - 128;
  if (signal == SIGABRT) return Symptom::ProgramExit::kAbort;
  return signal > 0 && signal <= SIGSYS ? Symptom::ProgramExit::kOther : Symptom::ProgramExit::kErrorStatus;
}

}  // namespace

Names<Symptom::Kind> names_of(Symptom::Kind) {
  using enum Symptom::Kind;
  static constexpr Named<Symptom::Kind> kNames[] = {{kInternalError, "internal_error"},
                                                    {kInvariant, "invariant"},
                                                    {kExpectation, "expectation"},
                                                    {kProgram, "program"},
                                                    {kLimit, "limit"}};
  return kNames;
}

std::vector<Symptom> symptoms_of(const Report& report) {
  std::vector<const ExpectationReport*> failed;
  for (const ExpectationReport& expectation : report.expectations) {
    if (!expectation.held) failed.push_back(&expectation);
  }
  std::ranges::stable_sort(failed, {}, rank_of);
  const ExecutionCounts counts = failed.empty() ? ExecutionCounts() : count_executions(report);
  std::vector<Symptom> symptoms;
  symptoms.reserve(failed.size());
  for (const ExpectationReport* expectation : failed) {
    symptoms.push_back(
        {Symptom::Kind::kExpectation,
         fmt::format("{} {}", name_of(expectation->metric), how_it_missed(*expectation, counts)),
         expectation->stream,
         fmt::format("expected {}, {}", to_string(*expectation), describe_actual(*expectation))});
  }
  return symptoms;
}

std::vector<Symptom> symptoms_of(const CommandEnding& ending) {
  if (ending.timed_out) return {{Symptom::Kind::kProgram, std::string(kPastTimeLimit)}};
  if (ending.exit_status == 0) return {};
  return {{Symptom::Kind::kProgram, nnemu::describe(ending, Command()), {}, {}, kind_of_exit(ending)}};
}

}  // namespace nnemu::explore
