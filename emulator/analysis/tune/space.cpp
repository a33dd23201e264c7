#include "emulator/analysis/tune/space.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace nnemu::tune {
namespace {

// Returns the usable option of the given form, or of any form, that has the lowest cost.
std::size_t cheapest_option(const Decision& decision, std::optional<std::size_t> form,
                            const std::function<double(const Option&)>& cost) {
  std::optional<std::size_t> best;
  for (std::size_t at = 0; at < decision.options.size(); ++at) {
    const Option& option = decision.options[at];
    if (!option.is_usable() || (form && option.form != *form)) continue;
    if (!best || cost(option) < cost(decision.options[*best])) best = at;
  }
  return best.value();
}

}  // namespace

bool Space::is_usable(const Combination& combination) const {
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    if (!option(combination, at).is_usable()) return false;
  }
  return true;
}

Scenario Space::scenario_of(const Combination& combination) const {
  Scenario composed = scenario;
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    StreamSpec& stream = composed.workload[decisions[at].stream];
    (decisions[at].stage ? stream.stages[*decisions[at].stage] : stream) = option(combination, at).spec;
  }
  return composed;
}

std::vector<Override> Space::overrides_of(const Combination& combination) const {
  std::vector<Override> overrides;
  std::set<std::string> keys;
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    for (const Override& change : option(combination, at).overrides) {
      if (keys.insert(change.key).second) overrides.push_back(change);
    }
  }
  return overrides;
}

double Space::count_combinations() const {
  // For each leader and form, this holds the number of combinations of the decisions that share the model.
  std::map<std::size_t, std::map<std::size_t, double>> products;
  for (const Decision& decision : decisions) {
    std::map<std::size_t, double> counts;
    for (const Option& each : decision.options) {
      if (each.is_usable()) ++counts[each.form];
    }
    const auto [group, is_leader] = products.try_emplace(decision.leader, counts);
    if (is_leader) continue;
    for (auto& [form, product] : group->second) product *= counts[form];
  }
  double total = 1;
  for (const auto& [leader, forms] : products) {
    double sum = 0;
    for (const auto& [form, product] : forms) sum += product;
    if (sum == 0) return 0;
    total *= sum;
  }
  return total;
}

std::vector<Combination> Space::all_combinations() const {
  std::vector<Combination> all = {as_written()};
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    const Decision& decision = decisions[at];
    std::vector<Combination> longer;
    for (Combination& combination : all) {
      for (combination[at] = 0; combination[at] < decision.options.size(); ++combination[at]) {
        const Option& next = option(combination, at);
        if (next.is_usable() && next.form == option(combination, decision.leader).form)
          longer.push_back(combination);
      }
    }
    all = std::move(longer);
  }
  return all;
}

Combination Space::cheapest(const std::function<double(const Option&)>& cost) const {
  Combination combination = as_written();
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    const Decision& decision = decisions[at];
    std::optional<std::size_t> form;
    if (decision.leader != at) form = option(combination, decision.leader).form;
    combination[at] = cheapest_option(decision, form, cost);
  }
  return combination;
}

Combination Space::changed(Combination combination, std::size_t decision, std::size_t new_option) const {
  const std::size_t old_form = option(combination, decision).form;
  combination[decision] = new_option;
  const std::size_t form = option(combination, decision).form;
  if (form == old_form) return combination;
  for (std::size_t at = 0; at < decisions.size(); ++at) {
    if (at == decision || decisions[at].leader != decisions[decision].leader) continue;
    const std::vector<std::string>& devices = option(combination, at).assignment.devices;
    // The others stay on their devices if they can, and otherwise take their fastest option.
    combination[at] = cheapest_option(decisions[at], form, [&](const Option& other) {
      return other.assignment.devices == devices ? -1 : static_cast<double>(other.latency.count());
    });
  }
  return combination;
}

}  // namespace nnemu::tune
