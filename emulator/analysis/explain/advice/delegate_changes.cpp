#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/sections/framework.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

// The changes that an application can make to the delegates that it gives to its framework.
namespace nnemu {
namespace {

constexpr std::size_t kMaxDelegatesToPair = 6;
// Later delegates only get the nodes that all of these have left.
constexpr std::size_t kMaxDelegatesToLimit = 9;

using Delegates = std::vector<DelegateSpec>;

std::string delegates_in_yaml(const Delegates& delegates) {
  std::vector<std::string> entries;
  for (const DelegateSpec& delegate : delegates) {
    std::string options;
    if (!delegate.accelerator.empty()) options += ", accelerator: " + yaml_string(delegate.accelerator);
    if (delegate.cpu_disabled) options += ", cpu_disabled: true";
    if (delegate.max_partitions) options += fmt::format(", max_partitions: {}", *delegate.max_partitions);
    if (delegate.min_nodes > 0) options += fmt::format(", min_nodes: {}", delegate.min_nodes);
    const std::string name = yaml_string(delegate.device);
    entries.push_back(options.empty() ? name : fmt::format("{{device: {}{}}}", name, options));
  }
  return "[" + joined(entries) + "]";
}

// Returns text such as "gpu, then nnapi on dsp".
std::string delegates_in_words(const Delegates& delegates) {
  std::string text;
  for (const DelegateSpec& delegate : delegates) {
    append_part(text, delegate.device, ", then ");
    if (!delegate.accelerator.empty()) text += " on " + delegate.accelerator;
  }
  return text;
}

// Returns one entry for each delegate that the phone offers. Those in use keep their options.
Delegates available_delegates(const ExplainedStream& explained) {
  Delegates available;
  bool has_drivers = false;
  for (std::size_t at = 0; at < explained.scenario.devices.size(); ++at) {
    const DeviceSpec& device = explained.scenario.devices[at];
    if (device.access.direct && explained.may_use(at)) available.push_back({.device = device.name});
    has_drivers |= device.access.nnapi;
  }
  if (has_drivers) available.push_back({.device = std::string(kNnapiDelegateName)});
  const Delegates& current = explained.stream().delegates;
  for (DelegateSpec& delegate : available) {
    const auto used = std::ranges::find(current, delegate.device, &DelegateSpec::device);
    if (used != current.end()) delegate = *used;
  }
  return available;
}

// Returns each delegate alone, each ordered pair, and the current list with one delegate moved to its start,
// moved to its end or removed.
std::vector<Delegates> delegate_orders(const ExplainedStream& explained) {
  const Delegates available = available_delegates(explained);
  std::vector<Delegates> lists;
  for (const DelegateSpec& first : available) {
    lists.push_back({first});
    for (const DelegateSpec& second : available) {
      if (&first != &second && available.size() <= kMaxDelegatesToPair) lists.push_back({first, second});
    }
    Delegates others = explained.stream().delegates;
    std::erase_if(others, [&](const DelegateSpec& other) { return other.device == first.device; });
    if (others.empty()) continue;
    lists.push_back(others);
    others.push_back(first);
    lists.push_back(others);
    std::ranges::rotate(others, others.end() - 1);
    lists.push_back(std::move(others));
  }
  return lists;
}

// Returns `list` once for each other choice of the NNAPI delegate's accelerator, if it has that delegate.
std::vector<Delegates> with_other_accelerators(const ExplainedStream& explained, Delegates list) {
  const auto nnapi = std::ranges::find_if(list, &DelegateSpec::is_nnapi);
  if (nnapi == list.end()) return {};
  std::vector<std::string> accelerators = {""};
  const std::vector<DeviceSpec>& devices = explained.scenario.devices;
  // Naming the only driver is the same as naming none.
  const bool has_choice =
      std::ranges::count_if(devices, [](const DeviceSpec& device) { return device.access.nnapi; }) > 1;
  for (std::size_t at = 0; has_choice && at < devices.size(); ++at) {
    if (devices[at].access.nnapi && explained.may_use(at)) accelerators.push_back(devices[at].name);
  }
  std::vector<Delegates> lists;
  for (std::string& accelerator : accelerators) {
    nnapi->accelerator = std::move(accelerator);
    lists.push_back(list);
  }
  return lists;
}

// Collects the other values of `max_partitions` and `min_nodes` that would change one delegate's partitions.
class LimitChanges {
 public:
  LimitChanges(const ExplainedStream& explained, std::size_t position, std::vector<Suggestion>& changes)
      : explained_(explained),
        position_(position),
        current_(explained.stream().delegates[position]),
        changes_(changes) {}

  void add_looser_limits() {
    // Limits that drop a node can also make a delegate fail, and there is then no placement to look at.
    const bool failed = explained_.placement.steps.empty();
    const bool is_capped = failed || excludes_nodes(Exclusion::Rule::kMaxPartitions);
    const bool has_minimum = current_.min_nodes > 0 && (failed || excludes_nodes(Exclusion::Rule::kMinNodes));
    if (is_capped) add(0, current_.min_nodes, "take any number of partitions");
    if (has_minimum) add(current_.max_partitions, 0, "take partitions of any size");
    if (is_capped && has_minimum) add(0, 0, "take any number of partitions, of any size");
  }

  void add_tighter_limits() {
    std::multiset<std::size_t> sizes;
    for (const PartitionReport& partition : explained_.partitions) {
      if (partition.delegate == current_.device) sizes.insert(partition.nodes.size());
    }
    if (sizes.size() < 2) return;
    for (const std::size_t count : std::set<std::size_t>{1, 2, sizes.size() / 2}) {
      if (count < sizes.size())
        add(count, current_.min_nodes, "take at most " + count_of(count, "partition"));
    }
    if (const auto larger = sizes.upper_bound(*sizes.begin()); larger != sizes.end())
      add(current_.max_partitions, *larger, "take only partitions of at least " + count_of(*larger, "node"));
  }

 private:
  bool excludes_nodes(Exclusion::Rule rule) const {
    return std::ranges::any_of(explained_.placement.exclusions, [&](const Exclusion& exclusion) {
      return exclusion.rule == rule && exclusion.device == current_.device;
    });
  }

  // Adds a change that sets both limits. For either one, 0 means no limit.
  void add(std::optional<std::size_t> max_partitions, std::size_t min_nodes, std::string_view words) {
    Delegates list = explained_.stream().delegates;
    list[position_].max_partitions = max_partitions;
    list[position_].min_nodes = min_nodes;
    changes_.push_back({.kind = Suggestion::Kind::kPartitionLimits,
                        .change = fmt::format("Let {} {}", current_.device, words),
                        .overrides = {explained_.set("delegates", delegates_in_yaml(list))}});
  }

  const ExplainedStream& explained_;
  std::size_t position_;
  const DelegateSpec& current_;
  std::vector<Suggestion>& changes_;
};

}  // namespace

Suggestion use_delegates(const ExplainedStream& explained, const std::vector<DelegateSpec>& delegates) {
  return {.kind = Suggestion::Kind::kDelegates,
          .change = delegates.empty() ? fmt::format("Use no {}", delegate_noun(explained.stream().framework))
                                      : "Delegate to " + delegates_in_words(delegates),
          .overrides = {explained.set("delegates", delegates_in_yaml(delegates))}};
}

std::vector<Suggestion> delegate_lists(const ExplainedStream& explained) {
  const Delegates& current = explained.stream().delegates;
  std::vector<Delegates> lists = delegate_orders(explained);
  for (const Delegates& list : {current, Delegates{{.device = std::string(kNnapiDelegateName)}}})
    std::ranges::move(with_other_accelerators(explained, list), std::back_inserter(lists));
  std::ranges::stable_sort(lists, {}, &Delegates::size);

  std::set<std::string> seen = {delegates_in_yaml(current)};
  std::vector<Suggestion> changes;
  for (const Delegates& list : lists) {
    if (list.size() <= reader::kMaxDelegates && seen.insert(delegates_in_yaml(list)).second)
      changes.push_back(use_delegates(explained, list));
  }
  return changes;
}

std::vector<Suggestion> partition_limit_changes(const ExplainedStream& explained) {
  std::vector<Suggestion> changes;
  if (explained.stream().delegates.size() > reader::kMaxDelegates) return changes;
  const std::size_t count = std::min(explained.stream().delegates.size(), kMaxDelegatesToLimit);
  for (std::size_t at = 0; at < count; ++at) {
    LimitChanges limits(explained, at, changes);
    limits.add_looser_limits();
    limits.add_tighter_limits();
  }
  return changes;
}

}  // namespace nnemu
