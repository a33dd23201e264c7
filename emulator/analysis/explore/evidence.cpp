#include "emulator/analysis/explore/evidence.h"

#include <algorithm>

namespace nnemu::explore {
namespace {

// Every device receives connect and support queries, even a device that the model never uses.
bool uses_device(Call call) { return call != Call::kConnect && call != Call::kSupportedOperations; }

bool used_any_device(const Trial& trial) {
  return std::ranges::any_of(trial.calls.sites(),
                             [](const auto& site) { return uses_device(site.first.call); });
}

bool can_notice_delay(const Scenario& scenario) {
  const auto is_about_time = [](const Expectation& expectation) {
    return !is_count(expectation.metric) || expectation.metric == Metric::kLate ||
           expectation.metric == Metric::kDropped;
  };
  return scenario.clock == Clock::kReal ||
         std::ranges::any_of(clients_of(scenario), [&](const WorkloadClient& client) {
           return client.spec->timeout || std::ranges::any_of(client.spec->expect, is_about_time);
         });
}

bool can_notice(const Effect& effect, const Scenario& scenario, const Trial& trial) {
  if (std::holds_alternative<Corrupt>(effect)) return trial.checked_values;
  return !std::holds_alternative<Delay>(effect) || can_notice_delay(scenario);
}

}  // namespace

bool is_evidence(const Scenario& scenario, const Settings& settings, const Variant& variant,
                 const Trial& trial) {
  if (!settings.generation && variant.faults.empty()) return used_any_device(trial);
  for (std::size_t at = 0; at < variant.faults.size(); ++at) {
    // If the search generates faults, only those count. Otherwise the scenario's own faults do.
    const VariantFault& fault = variant.faults[at];
    if (!trial.calls.has_fired(at)) continue;
    if (fault.generated && uses_device(fault.call) && can_notice(fault.effect, scenario, trial)) return true;
    if (!settings.generation && (trial.checked_values || !std::holds_alternative<Corrupt>(fault.effect)))
      return true;
  }
  return false;
}

std::string explain_lack_of_evidence(const Scenario& scenario, const Settings& settings,
                                     const Trial& first_trial) {
  constexpr const char* kNoValues =
      "no values were checked, so corruption could not be noticed. Use --set values=auto";
  if (!used_any_device(first_trial))
    return "no model was compiled or executed. See what happens under nnemu run or nnemu exec";
  if (!settings.generation) {
    const bool corrupts = std::ranges::any_of(scenario.faults, [](const FaultSpec& fault) {
      return std::holds_alternative<Corrupt>(fault.effect);
    });
    return corrupts && !first_trial.checked_values
               ? kNoValues
               : "none of the scenario's faults fired. Check their triggers, or raise --runs";
  }
  if (settings.runs == 1) return "run 0 has no generated faults. Raise --runs, or pass --seeds-only";
  const std::vector<EffectKind>& effects = settings.generation->effects;
  const auto is_noticeable = [&](EffectKind kind) {
    return can_notice(traits_of(kind).sample, scenario, first_trial);
  };
  if (std::ranges::any_of(effects, is_noticeable)) {
    return "no generated fault that could be noticed fired on a compilation or an execution. Check that the "
           "targets get "
           "work, or raise --runs";
  }
  if (std::ranges::count(effects, kind_of(Corrupt())) > 0) return kNoValues;
  return settings.command.empty() ? "nothing limits time, so a delay could not be noticed. Expect a latency, "
                                    "or `late` with a deadline"
                                  : "nothing limits time, so a delay could not be noticed. Expect a latency, "
                                    "or use --set clock=real";
}

}  // namespace nnemu::explore
