#include "emulator/analysis/explore/trial/program_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "emulator/host/command/command_run.h"
#include "emulator/report/recorder.h"
#include "emulator/simulation/cache_write_check.h"

namespace nnemu::explore {
namespace {

// Each line is like "3 executions (2 of compilation 1, 1 of compilation 4)" or "1 memory in process 2".
ObjectCounts count_objects(const std::vector<std::string>& leaks) {
  ObjectCounts counts;
  for (const std::string& line : leaks) {
    std::istringstream words(line.substr(0, std::min(line.find(" ("), line.find(" in process"))));
    std::uint64_t count = 0;
    std::string kind;
    std::getline(words >> count >> std::ws, kind);
    if (count != 1) kind = kind == "memories" ? "memory" : kind.substr(0, kind.size() - 1);
    counts[kind] += count;
  }
  return counts;
}

// There is one symptom for each kind of object, so that shrinking cannot swap one leak for another.
void add_leaks(Trial& trial, const ObjectCounts& unfreed_without_faults) {
  for (const auto& [kind, count] : trial.unfreed) {
    const auto usual = unfreed_without_faults.find(kind);
    const std::uint64_t usual_count = usual == unfreed_without_faults.end() ? 0 : usual->second;
    if (count <= usual_count) continue;
    trial.symptoms.push_back(
        {.kind = Symptom::Kind::kProgram,
         .name = fmt::format("leaks {} objects", kind),
         .detail = fmt::format("{} not freed, against {} with no fault", count, usual_count)});
  }
}

// A program may survive an error code, and cannot prevent corruption, so few default expectations apply to
// it.
void drop_default_expectations(Report& report, bool was_corrupted) {
  std::erase_if(report.expectations, [&](const ExpectationReport& expectation) {
    return expectation.by_default && (expectation.metric != Metric::kWrong || was_corrupted);
  });
}

}  // namespace

Trial run_program(const ScenarioSource& source, const Scenario& scenario, const Command& command,
                  const ObjectCounts* unfreed_without_faults) {
  Trial trial{.calls = CallLog(scenario), .checked_values = true};
  Recorder recorder(scenario, Recorder::Clients::kProgram);
  CacheWriteCheck cache_writes;
  EventReader* const readers[] = {&trial.calls, &recorder, &cache_writes};
  const CommandRun run(source, scenario, command, readers);
  cache_writes.throw_if_failed(scenario);
  Report report = recorder.report();
  trial.unfreed = count_objects(report.leaks);

  // In virtual time a call that can never end returns an error. On a phone it would not return, so nothing
  // that the program did or printed afterwards counts.
  if (scenario.clock == Clock::kVirtual && !report.hang.empty()) {
    trial.symptoms = {{Symptom::Kind::kProgram, std::string(kHangsForever), {}, report.hang[0]}};
    return trial;
  }
  trial.output = run.output();
  trial.symptoms = symptoms_of(run.ending());
  if (!trial.symptoms.empty()) return trial;

  // A program that has given up on a stuck call cannot free what that call uses.
  const bool has_unfinished_work =
      !report.hang.empty() || std::ranges::any_of(report.streams, &StreamReport::stuck);
  const bool met_fault = std::ranges::any_of(report.faults, &FaultReport::fired);
  if (unfreed_without_faults != nullptr && met_fault && !has_unfinished_work)
    add_leaks(trial, *unfreed_without_faults);
  drop_default_expectations(report, trial.calls.saw_corruption());
  for (Symptom& symptom : symptoms_of(report)) trial.symptoms.push_back(std::move(symptom));
  return trial;
}

}  // namespace nnemu::explore
