#include "emulator/simulation/devices/values/value_taints.h"

#include <algorithm>
#include <variant>

namespace nnemu {

void ValueTaints::add(const Origin& origin, ValueTaint taint) {
  if (origin.execution == 0) return;
  std::vector<ValueTaint>& known = by_execution_[{origin.client, origin.execution}].taints;
  if (std::ranges::find(known, taint) == known.end()) known.push_back(std::move(taint));
}

void ValueTaints::note_cpu_model(const Origin& origin, const Model& model) {
  const auto found = by_execution_.find({origin.client, origin.execution});
  if (found != by_execution_.end()) found->second.last_on_cpu = &model;
}

std::vector<ValueTaint> ValueTaints::extract(const Origin& origin, const Model& whole_model) {
  auto node = by_execution_.extract({origin.client, origin.execution});
  if (!node) return {};
  Entry& entry = node.mapped();
  // The CPU's run of the whole model has replaced all earlier results, so only the taints of that run remain.
  if (entry.last_on_cpu == &whole_model) {
    std::erase_if(entry.taints, [&](const ValueTaint& taint) {
      return taint.device != cpu_ || taint.step != &whole_model;
    });
  }
  return std::move(entry.taints);
}

bool has_taint(std::span<const ValueTaint> taints, ValueTaint::Cause cause) {
  return std::ranges::find(taints, cause, &ValueTaint::cause) != taints.end();
}

bool copies_may_be_corrupt(const Scenario& scenario) {
  return std::ranges::any_of(scenario.faults, [](const FaultSpec& fault) {
    return fault.call == Call::kCopy && std::holds_alternative<Corrupt>(fault.effect);
  });
}

}  // namespace nnemu
