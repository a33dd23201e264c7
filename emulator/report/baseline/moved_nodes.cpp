#include "emulator/report/baseline/moved_nodes.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "emulator/report/text/plans.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxMovesNamed = 4;
constexpr std::size_t kMaxNodesNamed = 6;

// A node's number is unique only within its graph, so this also says whether an IF or WHILE refers to that.
using NodeKey = std::pair<bool, std::uint32_t>;

struct NodeDevices {
  explicit NodeDevices(std::span<const StepReport> steps) {
    for (const StepReport& step : steps) {
      const std::string_view device = step.device == kInterpreterName ? kCpuDeviceName : step.device.c_str();
      for (const std::uint32_t number : step.operations) {
        if (of_node[{step.referenced, number}].insert(device).second) ++counts[device];
      }
    }
  }

  std::uint64_t count_on(std::string_view device) const {
    const auto found = counts.find(device);
    return found != counts.end() ? found->second : 0;
  }
  std::uint64_t accelerated() const {
    return std::ranges::count_if(of_node,
                                 [](const auto& node) { return !node.second.contains(kCpuDeviceName); });
  }

  // A node has several devices if its NNAPI operations are split between them.
  std::map<NodeKey, std::set<std::string_view>> of_node;
  std::map<std::string_view, std::uint64_t> counts;
};

std::uint64_t excess_of(std::uint64_t count, std::uint64_t other) {
  return count > other ? count - other : 0;
}

std::string shortened(std::vector<std::string> words, std::size_t most) {
  if (words.size() > most) {
    words[most - 1] = fmt::format("{} more", words.size() - most + 1);
    words.resize(most);
  }
  return joined(words, " and ");
}

void follow_nodes(const NodeDevices& before, const NodeDevices& after, Framework framework,
                  MovedNodes& moved) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> moves;
  for (const auto& [node, was] : before.of_node) {
    const std::set<std::string_view>& now = after.of_node.at(node);
    if (now == was) continue;
    const auto lost = std::ranges::find_if(
        was, [&](std::string_view device) { return device != kCpuDeviceName && !now.contains(device); });
    const auto gained =
        std::ranges::find_if(now, [&was = was](auto device) { return !was.contains(device); });
    const bool joined_cpu = now.contains(kCpuDeviceName) && !was.contains(kCpuDeviceName);
    if (lost != was.end() || joined_cpu) ++moved.left;
    moves[{lost != was.end() ? *lost : *was.begin(), gained != now.end() ? *gained : *now.begin()}].push_back(
        std::to_string(node.second));
  }
  std::vector<std::string> sentences;
  sentences.reserve(moves.size());
  for (const auto& [route, numbers] : moves) {
    sentences.push_back(
        fmt::format("{} moved from {} to {} ({} {})", count_of(numbers.size(), unit_of(framework)),
                    device_label(route.first, framework), device_label(route.second, framework),
                    numbers.size() == 1 ? "number" : "numbers", shortened(numbers, kMaxNodesNamed)));
  }
  moved.detail = shortened(std::move(sentences), kMaxMovesNamed);
}

// Nodes that were only added to an accelerator, or only removed from the model, have not left a device.
void count_nodes(const NodeDevices& before, const NodeDevices& after, MovedNodes& moved) {
  std::uint64_t lost = 0;
  std::uint64_t on_unused_devices = 0;
  for (const auto& [device, count] : before.counts) {
    if (device == kCpuDeviceName) continue;
    lost += excess_of(count, after.count_on(device));
    if (after.count_on(device) == 0) on_unused_devices += count;
  }
  std::uint64_t gained = 0;
  for (const auto& [device, count] : after.counts) gained += excess_of(count, before.count_on(device));
  // A model that no accelerator ran may grow on the CPU without anything having moved.
  const std::uint64_t more_on_cpu =
      moved.accelerated_before == 0
          ? 0
          : excess_of(after.count_on(kCpuDeviceName), before.count_on(kCpuDeviceName));
  moved.left = std::max({std::min(lost, gained), on_unused_devices, more_on_cpu});
}

}  // namespace

MovedNodes find_moved_nodes(PlanView before, PlanView after) {
  const NodeDevices was(before.steps);
  const NodeDevices now(after.steps);
  MovedNodes moved{.accelerated_before = was.accelerated(), .accelerated_after = now.accelerated()};
  // Nodes that were only removed from the model have not reached an accelerator.
  moved.left_cpu = std::min(excess_of(was.count_on(kCpuDeviceName), now.count_on(kCpuDeviceName)),
                            excess_of(moved.accelerated_after, moved.accelerated_before));
  const auto key_of = [](const auto& entry) { return entry.first; };
  if (before.framework == after.framework &&
      std::ranges::equal(was.of_node, now.of_node, {}, key_of, key_of)) {
    follow_nodes(was, now, after.framework, moved);
  } else {
    count_nodes(was, now, moved);
    if (was.counts != now.counts) {
      moved.detail =
          fmt::format("the plan was {}, and is now {}", describe_plan(before.steps, before.framework),
                      describe_plan(after.steps, after.framework));
    }
  }
  return moved;
}

}  // namespace nnemu
