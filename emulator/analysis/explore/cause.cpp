#include "emulator/analysis/explore/cause.h"

#include <set>
#include <tuple>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

constexpr std::size_t kMostNamedInGroups = 16;

enum class Activity { kCompiling, kMovingMemory, kExecuting, kWaiting };

Activity activity_of(Call call) {
  switch (call) {
    case Call::kConnect:
    case Call::kSupportedOperations:
    case Call::kPrepare:
    case Call::kPrepareFromCache:
      return Activity::kCompiling;
    case Call::kAllocate:
    case Call::kCopy:
      return Activity::kMovingMemory;
    case Call::kExecute:
    case Call::kFence:
      return Activity::kExecuting;
    case Call::kWait:
      break;
  }
  return Activity::kWaiting;
}

std::string describe_fault_kind(Activity activity, EffectKind effect) {
  constexpr std::string_view kWords[] = {"compiling", "allocating or copying", "executing", "waited for"};
  return fmt::format("{} while {}", traits_of(effect).verb, kWords[position(activity)]);
}

}  // namespace

std::string describe_cause(const Failure& failure) {
  std::set<std::tuple<Activity, std::string_view, EffectKind>> fault_kinds;
  for (const FaultSpec& fault : failure.variant.faults)
    fault_kinds.emplace(activity_of(fault.call), fault.device, kind_of(fault.effect));
  std::string text;
  for (const auto& [activity, device, effect] : fault_kinds)
    append_part(text, fmt::format("{} {}", device, describe_fault_kind(activity, effect)), " and ");
  return text;
}

std::vector<std::string> fault_kinds_of(const Failure& failure) {
  std::set<std::string> fault_kinds;
  for (const FaultSpec& fault : failure.variant.faults)
    fault_kinds.insert(describe_fault_kind(activity_of(fault.call), kind_of(fault.effect)));
  return {fault_kinds.begin(), fault_kinds.end()};
}

Grouping::Grouping(const Scenario& scenario)
    : names_streams_(clients_of(scenario).size() <= kMostNamedInGroups),
      names_devices_(scenario.devices.size() <= kMostNamedInGroups) {}

std::string Grouping::key_of(const Failure& failure) const {
  Symptom symptom = failure.symptom;
  if (!names_streams_) symptom.stream.clear();
  if (names_devices_) return group_name(symptom, describe_cause(failure));
  std::string cause;
  for (const std::string& kind : fault_kinds_of(failure)) append_part(cause, "a device " + kind, " and ");
  return group_name(symptom, cause);
}

bool is_inevitable(const Failure& failure) {
  const std::vector<VariantFault>& faults = failure.variant.faults;
  // A program's failed assertion about wrong values ends in an abort, but so does a crash. The finding is
  // therefore kept, and only marked as inevitable.
  if (failure.symptom.exit == Symptom::ProgramExit::kAbort) return failure.trial.calls.saw_corruption();
  if (failure.symptom.kind != Symptom::Kind::kExpectation || faults.size() != 1 || !faults[0].generated)
    return false;
  const auto breaks = [&](Metric metric) { return failure.symptom.name.starts_with(name_of(metric)); };
  return std::holds_alternative<Hang>(faults[0].effect)
             ? breaks(Metric::kStuck)
             : std::holds_alternative<Corrupt>(faults[0].effect) && breaks(Metric::kWrong);
}

}  // namespace nnemu::explore
