#include "emulator/analysis/coverage/requirements.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/frameworks/onnxruntime/functions.h"
#include "emulator/frameworks/onnxruntime/session.h"
#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/frameworks/tflite/interpreter.h"
#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/world.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using frameworks::Rejection;

bool names_only_operators(const OperationPattern& pattern) {
  return !pattern.operations.empty() &&
         to_yaml(pattern) == to_yaml(OperationPattern{.operations = pattern.operations});
}

// Gives each type, and each operator that is excluded altogether, a pattern of its own, so that they can be
// lifted separately.
std::vector<OperationPattern> split_patterns(const std::vector<OperationPattern>& patterns) {
  std::vector<OperationPattern> split;
  for (const OperationPattern& pattern : patterns) {
    if (names_only_operators(pattern)) {
      for (const OperatorName& name : pattern.operations) split.push_back({.operations = {name}});
    } else if (pattern.types.empty()) {
      split.push_back(pattern);
    }
    for (const OperandCode type : pattern.types) split.emplace_back(pattern).types = {type};
  }
  return split;
}

Addition operator_addition(std::string_view name) { return {OperatorName(name), std::string(name)}; }

Addition addition_that_lifts(const OperationPattern& pattern) {
  if (names_only_operators(pattern)) return operator_addition(pattern.operations.front().text());
  return {std::nullopt, to_yaml(pattern)};
}

void make_addition(const Addition& addition, Supports& supports) {
  std::erase_if(supports.except, [&](const OperationPattern& pattern) {
    return std::is_eq(addition_that_lifts(pattern) <=> addition);
  });
  if (!addition.operator_name) return;
  supports.also.push_back(*addition.operator_name);
  if (supports.operations) supports.operations->push_back(*addition.operator_name);
}

// Makes those of the additions that are not in `made` yet. Returns false if there were none.
bool make_additions(const std::set<Addition>& additions, std::set<Addition>& made, Supports& supports) {
  const std::size_t known = made.size();
  for (const Addition& addition : additions) {
    if (made.insert(addition).second) make_addition(addition, supports);
  }
  return made.size() > known;
}

// One placement of a model on one device.
struct Placed {
  std::optional<std::string> failure;
  frameworks::SubgraphPlacement entry;
  frameworks::NodeList on_cpu;

  // Says why a node is on the CPU, and prefers one that does not merely follow another there.
  std::string explain(const source::Subgraph& subgraph) const {
    const auto is_cause = [&](source::NodeIndex node) { return !entry.rejections[node].front().caused_by; };
    const auto cause = std::ranges::find_if(on_cpu, is_cause);
    const source::NodeIndex node = cause != on_cpu.end() ? *cause : on_cpu.front();
    return fmt::format("{}: {}", describe(subgraph.nodes[node]), entry.rejections[node].front().text);
  }
};

// There is no limit on partitions, so that a node stays on the CPU only for lack of support.
Placed place_on(const source::SharedGraph& graph, const DeviceSpec& device) {
  frameworks::Delegate delegate{frameworks::NnapiDelegate{device.name}, 0};
  if (device.access.direct)
    delegate.kind = frameworks::DirectDelegate{device.name, frameworks::node_support_of(device.supports)};
  Scenario scenario;
  scenario.cpu.latency.compute.fallback = kDefaultCpuRate;
  scenario.devices = {device};
  World world(std::move(scenario));
  const auto place = graph->format == source::Format::kOnnx ? frameworks::place_with_onnxruntime
                                                            : frameworks::place_with_tflite;
  Task<frameworks::GraphPlacement> placing = place(graph, {delegate}, world.runtime());
  placing.start();
  world.loop().run();
  frameworks::GraphPlacement placement = placing.result();
  if (placement.failure) return {placement.failure->text};

  Placed placed{.entry = std::move(placement.subgraphs[graph->entry])};
  for (const frameworks::Partition& partition : placed.entry.partitions) {
    if (!partition.delegate)
      placed.on_cpu.insert(placed.on_cpu.end(), partition.nodes.begin(), partition.nodes.end());
  }
  return placed;
}

// A driver tells a framework only yes or no. So the framework places the model for a driver that accepts
// everything, which shows the framework's own limits, and the real driver's rules then give their reasons.
Requirements requirements_of_driver(const source::SharedGraph& graph, DeviceSpec device) {
  DeviceSpec accepts_everything = device;
  accepts_everything.supports = {};
  const Placed placed = place_on(graph, accepts_everything);
  if (placed.failure) return {.blocked_by = *placed.failure};

  Requirements requirements;
  std::set<Addition> made;
  std::set<Addition> wanted;
  do {
    std::set<source::NodeIndex> unsupported(placed.on_cpu.begin(), placed.on_cpu.end());
    requirements.blocked_by = placed.on_cpu.empty() ? "" : placed.explain(graph->main());
    for (const frameworks::Partition& partition : placed.entry.partitions) {
      if (!partition.nnapi || !partition.nnapi->model) continue;
      const Model& model = *partition.nnapi->model;
      const auto refused = refusals(device, model);
      for (const OperationIndex index : model.operations.indices()) {
        const Operation& operation = model.operations[index];
        if (!refused[index] || operation.is_auxiliary) continue;
        const source::NodeIndex node = partition.nnapi->node_of_operation[operation.number];
        unsupported.insert(node);
        if (requirements.blocked_by.empty())
          requirements.blocked_by =
              fmt::format("{}: {}", describe(graph->main().nodes[node]), refused[index]->reason);
        if (refused[index]->rule == Refusal::Rule::kOperations)
          wanted.insert(operator_addition(name_of(operation.code)));
        if (refused[index]->rule == Refusal::Rule::kExcept)
          wanted.insert(addition_that_lifts(device.supports.except[refused[index]->pattern]));
      }
    }
    if (!requirements.unsupported_nodes) requirements.unsupported_nodes = unsupported.size();
  } while (make_additions(wanted, made, device.supports));
  if (requirements.blocked_by.empty()) requirements.alternatives = {std::move(made)};
  return requirements;
}

class DirectRequirements {
 public:
  DirectRequirements(source::SharedGraph graph, const DeviceSpec& device, OperatorNaming naming)
      : graph_(std::move(graph)), device_(device), naming_(naming) {}

  Requirements find() && {
    try_with({});
    // Each of these is a list of the function operators whose bodies the device gets in their place.
    std::vector<std::set<std::string>> choices = {{}};
    for (const std::string& function : std::set(functions_)) {
      for (std::size_t at = 0, count = choices.size(); at < count; ++at) {
        std::set<std::string> expanded = choices[at];
        expanded.insert(function);
        try_with(expanded);
        choices.push_back(std::move(expanded));
      }
    }
    std::ranges::stable_sort(result_.alternatives, {},
                             [](const std::set<Addition>& set) { return set.size(); });
    if (!result_.alternatives.empty()) result_.blocked_by.clear();
    return std::move(result_);
  }

 private:
  void try_with(const std::set<std::string>& expanded) {
    DeviceSpec device = device_;
    std::set<Addition> made;
    std::set<Addition> wanted;
    do {
      const Placed placed = place_on(graph_, device);
      if (placed.failure) {
        result_.blocked_by = *placed.failure;
        return;
      }
      if (!result_.unsupported_nodes) result_.unsupported_nodes = placed.on_cpu.size();
      if (placed.on_cpu.empty()) return result_.alternatives.push_back(std::move(made));
      result_.blocked_by = placed.explain(graph_->main());
      for (const source::NodeIndex index : placed.on_cpu) {
        const Rejection& rejection = placed.entry.rejections[index].front();
        if (rejection.caused_by) continue;
        const frameworks::NodeContext node(graph_->main(), index);
        if (frameworks::is_expanded_if_unclaimed(node.node())) functions_.insert(node.node().operator_name);
        if (!expanded.contains(node.node().operator_name)) {
          want(node.node(), rejection, device, wanted);
          continue;
        }
        for (const auto& [part, reason] :
             frameworks::check_function_body(frameworks::node_support_of(device.supports), node))
          want(part, reason, device, wanted);
      }
    } while (make_additions(wanted, made, device.supports));
  }

  // A device that lists an operator in `also` takes it whatever its delegate's rules say.
  void want(const source::Node& node, const Rejection& rejection, const DeviceSpec& device,
            std::set<Addition>& wanted) const {
    if (rejection.pattern) {
      wanted.insert(addition_that_lifts(device.supports.except[*rejection.pattern]));
      return;
    }
    const frameworks::OperatorSpellings spellings(graph_->main(), node);
    const bool is_renamed =
        naming_ == OperatorNaming::kAsInTflite && spellings.is_onnx() && !spellings.equivalents().empty();
    wanted.insert(operator_addition(is_renamed ? spellings.equivalents().front().text()
                                               : std::string_view(node.operator_name)));
  }

  source::SharedGraph graph_;
  const DeviceSpec& device_;
  OperatorNaming naming_;
  std::set<std::string> functions_;  // The unsupported operators that ONNX defines in terms of others.
  Requirements result_;
};

}  // namespace

Requirements find_requirements(const source::SharedGraph& graph, const DeviceSpec& device,
                               OperatorNaming naming) {
  DeviceSpec split = device;
  split.supports.except = split_patterns(device.supports.except);
  split.supports.inherited_exceptions = 0;
  if (device.access.direct) return DirectRequirements(graph, split, naming).find();
  return requirements_of_driver(graph, std::move(split));
}

}  // namespace nnemu
