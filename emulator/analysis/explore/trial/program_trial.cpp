#include "emulator/analysis/explore/trial/program_trial.h"

#include <algorithm>
#include <utility>

#include "emulator/host/command/command_run.h"
#include "emulator/report/recorder.h"
#include "emulator/simulation/world.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

// There is one symptom for each kind of object, so that shrinking cannot swap one leak for another.
void add_leaks(Trial& trial, const ObjectCounts& unfreed_without_faults) {
  for (const auto& [kind, count] : trial.unfreed) {
    const auto usual = unfreed_without_faults.find(kind);
    const std::uint64_t usual_count = usual == unfreed_without_faults.end() ? 0 : usual->second;
    if (count <= usual_count) continue;
    trial.symptoms.push_back(
        {.kind = Symptom::Kind::kProgram,
         .name = fmt::format("leaks {} objects", name_of(kind)),
         .detail = fmt::format("{} not freed, against {} with no fault", count, usual_count)});
  }
}

// A program may handle an error code, and cannot prevent corruption. Only the default expectation on wrong
// values therefore applies to it, and only if no `corrupt` fault fired.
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
  for (const LeakedObjects& leak : report.leaked_objects) trial.unfreed[leak.kind] += leak.count;

  // In virtual time, a call that can never end returns an error. On a phone it would not return, so nothing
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
