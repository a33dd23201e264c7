#include "emulator/simulation/framework_report.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/core/format.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

using frameworks::Rejection;
using source::NodeIndex;

// The nodes that one step runs. A node whose NNAPI operations are split between steps is in each of them.
struct NodeStep {
  const frameworks::Partition* partition = nullptr;
  const Step* step = nullptr;  // It is null if the partition has no plan.
  std::set<NodeIndex> nodes;
  std::map<NodeIndex, std::vector<OperationIndex>> nnapi_operations;
};

void add_steps(const frameworks::Partition& partition, const Plan* plan, std::vector<NodeStep>& steps) {
  const std::size_t first = steps.size();
  std::set<NodeIndex> without_step(partition.nodes.begin(), partition.nodes.end());
  if (plan == nullptr) {
    steps.push_back({&partition});
  } else {
    for (const Stage& stage : plan->main.stages) {
      NodeStep& added = steps.emplace_back(NodeStep{&partition, &std::get<Step>(stage)});
      if (!partition.nnapi) continue;
      for (const OperationIndex operation : added.step->operations) {
        const NodeIndex node =
            partition.nnapi->node_of_operation[plan->main.source->operations[operation].number];
        added.nodes.insert(node);
        added.nnapi_operations[node].push_back(operation);
        without_step.erase(node);
      }
    }
  }
  // Nodes that no NNAPI operation has placed go to the partition's first step. For a partition that does not
  // use NNAPI, that is all of them.
  steps[first].nodes.merge(without_step);
}

Exclusion::Rule exclusion_rule_for(Rejection::Reason reason) {
  using Reason = Rejection::Reason;
  using Rule = Exclusion::Rule;
  static constexpr std::pair<Reason, Rule> kRules[] = {{Reason::kOperator, Rule::kOperations},
                                                       {Reason::kVersion, Rule::kVersion},
                                                       {Reason::kType, Rule::kType},
                                                       {Reason::kFeatureLevel, Rule::kFeatureLevel},
                                                       {Reason::kException, Rule::kExcept},
                                                       {Reason::kNoTarget, Rule::kNoTarget},
                                                       {Reason::kDriver, Rule::kDriver},
                                                       {Reason::kNoAnswer, Rule::kNoAnswer},
                                                       {Reason::kFloat16Weights, Rule::kFloat16Weights},
                                                       {Reason::kSparseWeights, Rule::kSparseWeights},
                                                       {Reason::kMinNodes, Rule::kMinNodes},
                                                       {Reason::kMaxPartitions, Rule::kMaxPartitions}};
  const auto* found = std::ranges::find(kRules, reason, &std::pair<Reason, Rule>::first);
  return found != std::end(kRules) ? found->second : Rule::kCondition;
}

class PartitionDescriber {
 public:
  PartitionDescriber(const Scenario& scenario, const FrameworkCompilation& compilation)
      : scenario_(scenario), compilation_(compilation), main_(compilation.graph.main()) {
    for (std::size_t at = 0; at < compilation.placement.partitions.size(); ++at)
      add_steps(compilation.placement.partitions[at], compilation.plans[at], steps_);
  }

  std::vector<PartitionReport> partitions() const {
    std::vector<PartitionReport> reports;
    for (const frameworks::Partition& partition : compilation_.placement.partitions) {
      PartitionReport& report = reports.emplace_back(PartitionReport{delegate_of(partition)});
      for (const NodeIndex node : partition.nodes) report.nodes.push_back(main_.nodes[node].number);
    }
    return reports;
  }

  std::vector<StepReport> steps() const {
    std::vector<StepReport> reports;
    for (const NodeStep& step : steps_) {
      StepReport& report = reports.emplace_back(StepReport{
          .device = device_of(step), .cache = step.step != nullptr ? step.step->cache : CacheOutcome::kOff});
      for (const NodeIndex index : step.nodes) {
        const source::Node& node = main_.nodes[index];
        report.operations.push_back(node.number);
        if (std::ranges::count(report.kinds, node.operator_name) == 0)
          report.kinds.push_back(node.operator_name);
      }
      std::ranges::sort(report.operations);
    }
    return reports;
  }

  std::vector<CpuNodeReport> cpu_nodes() const {
    std::vector<CpuNodeReport> reports;
    for (const frameworks::Partition& partition : compilation_.placement.partitions) {
      if (partition.delegate) continue;
      for (const NodeIndex index : partition.nodes) {
        const source::Node& node = main_.nodes[index];
        CpuNodeReport& report =
            reports.emplace_back(CpuNodeReport{node.number, node.operator_name, node.name});
        for (const Rejection& rejection : rejections_of(index)) {
          report.reasons.push_back({compilation_.delegates[position(rejection.delegate)],
                                    std::string(name_of(rejection.reason)), rejection.text});
        }
      }
    }
    std::ranges::sort(reports, {}, &CpuNodeReport::node);
    return reports;
  }

  PlacementReport placement(Framework framework) && {
    report_.framework = framework;
    for (const NodeStep& step : steps_) add_to_placement(step);
    for (Exclusion& group : report_.exclusions) {
      for (const std::size_t at : group.operations)
        group.time = saturating_add(Time(group.time), report_.operations[at].time).time_since_epoch();
    }
    std::ranges::stable_sort(report_.exclusions, std::greater(), [](const Exclusion& exclusion) {
      return std::pair(exclusion.time, exclusion.operations.size());
    });
    const auto is_predictable = [](const source::Node& node) {
      return node.work.is_known() && !node.work.is_estimate;
    };
    if (std::ranges::all_of(main_.nodes, is_predictable)) {
      const LatencyModel cpu(scenario_.cpu, scenario_.cpu, Route::kFramework);
      std::vector<NodeIndex> nodes;
      nodes.reserve(main_.nodes.size());
      for (const NodeIndex node : main_.nodes.indices()) nodes.push_back(node);
      double total = 0;
      for (const OperationTime& time : cpu.nodes(compilation_.graph, nodes, compilation_.relaxed))
        total += time.expected();
      report_.time_on_cpu = cpu.dispatch(false).mean() + to_duration(total);
    }
    return std::move(report_);
  }

 private:
  std::string delegate_of(const frameworks::Partition& partition) const {
    return partition.delegate ? compilation_.delegates[position(*partition.delegate)]
                              : std::string(kCpuDelegateName);
  }

  std::string device_of(const NodeStep& step) const {
    if (step.step != nullptr) return scenario_.device(step.step->device->index()).name;
    return step.partition->delegate ? delegate_of(*step.partition) : std::string(kCpuDeviceName);
  }

  std::span<const Rejection> rejections_of(NodeIndex node) const {
    if (!compilation_.placement.rejections.has(node)) return {};
    return compilation_.placement.rejections[node];
  }

  // Adds the time that the latency model expects to each node of the step. The nodes are timed together,
  // because a device may fuse them.
  void add_times(const NodeStep& step) {
    if (step.step == nullptr) return;
    const DeviceSpec& device = scenario_.device(step.step->device->index());
    const auto add = [&](NodeIndex node, double time, const OperationTime& terms) {
      PlacedOperation& placed = report_.operations[positions_.at(node)];
      placed.time = saturating_add(Time(placed.time), to_duration(time)).time_since_epoch();
      add_terms(terms, placed.terms);
    };
    if (!step.partition->nnapi) {
      const std::vector<NodeIndex> nodes(step.nodes.begin(), step.nodes.end());
      const std::vector<OperationTime> times = LatencyModel(device, scenario_.cpu, Route::kFramework)
                                                   .nodes(compilation_.graph, nodes, compilation_.relaxed);
      for (std::size_t at = 0; at < nodes.size(); ++at) add(nodes[at], times[at].expected(), times[at]);
      return;
    }
    const std::size_t partition = step.partition - compilation_.placement.partitions.data();
    const Model& model = *compilation_.plans[partition]->main.source;
    const LatencyModel latency(device, scenario_.cpu);
    const auto times = latency.expected_times(model);
    const std::vector<OperationTime> terms = latency.operations(model);
    for (const auto& [node, indices] : step.nnapi_operations) {
      for (const OperationIndex index : indices) add(node, times[index], terms[position(index)]);
    }
  }

  // ONNX Runtime's NNAPI provider does not ask the drivers, so what they refuse stays in its partition and
  // runs on nnapi-reference. This returns the reason for each such node of a step.
  std::map<NodeIndex, Rejection> refused_by_drivers(const NodeStep& step) const {
    std::map<NodeIndex, Rejection> refusals;
    if (step.step == nullptr || !step.partition->nnapi || !step.partition->nnapi->targets.empty() ||
        !step.step->device->is_cpu())
      return refusals;
    const Model& model = *step.step->model;
    std::set<std::uint32_t> supported;
    for (const DeviceSpec& device : scenario_.devices) {
      if (!device.access.nnapi) continue;
      const std::vector<bool> answer = supported_by(device, model);
      for (const OperationIndex index : model.operations.indices()) {
        if (answer[position(index)]) supported.insert(model.operations[index].number);
      }
    }
    for (const OperationIndex index : model.operations.indices()) {
      const Operation& operation = model.operations[index];
      if (operation.is_auxiliary || supported.contains(operation.number)) continue;
      refusals[step.partition->nnapi->node_of_operation[operation.number]] = {
          .reason = Rejection::Reason::kDriver,
          .text = is_internal(operation.code)
                      ? "NNAPI has no operation that gives the same values"
                      : fmt::format("no driver supports its NNAPI operation {}", name_of(operation.code)),
          .delegate = *step.partition->delegate,
          .queried_model = step.step->model,
          .operation = index};
    }
    return refusals;
  }

  // A node that several steps share is listed in the first of them.
  void add_to_placement(const NodeStep& step) {
    PlacedStep placed{.device = device_of(step),
                      .cache = step.step != nullptr ? step.step->cache : CacheOutcome::kOff};
    const std::map<NodeIndex, Rejection> refusals = refused_by_drivers(step);
    for (const NodeIndex index : step.nodes) {
      const auto [entry, is_new] = positions_.try_emplace(index, report_.operations.size());
      if (!is_new) continue;
      const source::Node& node = main_.nodes[index];
      placed.operations.push_back(entry->second);
      report_.operations.push_back({.number = node.number,
                                    .kind = node.operator_name,
                                    .name = node.name,
                                    .index = static_cast<std::uint32_t>(index),
                                    .device = placed.device,
                                    .step = report_.steps.size(),
                                    .reads_from = writers_of(node)});
      for (const Rejection& rejection : rejections_of(index)) add_exclusion(rejection);
      if (const auto refused = refusals.find(index); refused != refusals.end())
        add_exclusion(refused->second);
    }
    report_.steps.push_back(std::move(placed));
    add_times(step);
  }

  std::vector<std::size_t> writers_of(const source::Node& node) const {
    std::set<std::size_t> writers;
    for (const source::TensorIndex argument : node.arguments) {
      if (argument == source::kOmitted || !main_.uses[argument].writer) continue;
      if (const auto found = positions_.find(*main_.uses[argument].writer); found != positions_.end())
        writers.insert(found->second);
    }
    return {writers.begin(), writers.end()};
  }

  // A driver answers only yes or no, but its rules say why if it has the operation and refuses this form of
  // it.
  std::string reason_for(const Rejection& rejection) {
    if (!rejection.queried_model) return rejection.text;
    const auto [entry, is_new] = driver_reasons_.try_emplace(rejection.queried_model.get());
    if (is_new) entry->second = driver_reasons(*rejection.queried_model);
    const auto found = entry->second.find(rejection.operation);
    return found != entry->second.end() ? fmt::format("{} ({})", rejection.text, found->second)
                                        : rejection.text;
  }

  std::map<OperationIndex, std::string> driver_reasons(const Model& model) const {
    std::map<OperationIndex, std::string> reasons;
    for (const DeviceSpec& device : scenario_.devices) {
      if (!device.access.nnapi) continue;
      const auto refused = refusals(device, model);
      for (const OperationIndex index : refused.indices()) {
        const std::optional<Refusal>& refusal = refused[index];
        if (!refusal || reasons.contains(index)) continue;
        if (refusal->rule == Refusal::Rule::kExcept || refusal->rule == Refusal::Rule::kFeatureLevel)
          reasons[index] = fmt::format("on {}, {}", device.name, refusal->reason);
      }
    }
    return reasons;
  }

  // Adds the latest node to the group of those that a delegate rejected for the same reason.
  void add_exclusion(const Rejection& rejection) {
    if (rejection.reason == Rejection::Reason::kEarlierDelegate) return;
    const std::string& delegate = compilation_.delegates[position(rejection.delegate)];
    PlacedOperation& placed = report_.operations.back();
    const std::string reason = reason_for(rejection);
    placed.reason += fmt::format("{}not on {}: {}", placed.reason.empty() ? "" : "; ", delegate, reason);

    const std::size_t pattern = rejection.pattern.value_or(0);
    const auto [entry, is_new] =
        groups_.try_emplace({rejection.delegate, rejection.reason, pattern, rejection.pattern ? "" : reason},
                            report_.exclusions.size());
    if (is_new) {
      report_.exclusions.push_back({.rule = exclusion_rule_for(rejection.reason),
                                    .device = delegate,
                                    .pattern = pattern,
                                    .reason = reason});
    }
    report_.exclusions[entry->second].operations.push_back(report_.operations.size() - 1);
  }

  const Scenario& scenario_;
  const FrameworkCompilation& compilation_;
  const source::Subgraph& main_;
  std::vector<NodeStep> steps_;
  PlacementReport report_;
  std::map<NodeIndex, std::size_t> positions_;  // Gives each node's position in the report's operations.
  // Gives the position in the report's exclusions for each delegate, reason, pattern and text. The text is
  // empty if a pattern identifies the group.
  std::map<std::tuple<frameworks::DelegateIndex, Rejection::Reason, std::size_t, std::string>, std::size_t>
      groups_;
  std::map<const Model*, std::map<OperationIndex, std::string>> driver_reasons_;
};

}  // namespace

void describe_partitions(CompilationEnded& event, const EventStream& events, const Scenario& scenario,
                         const FrameworkCompilation& compilation) {
  PartitionDescriber describer(scenario, compilation);
  event.steps = describer.steps();
  event.partitions = describer.partitions();
  event.cpu_nodes = describer.cpu_nodes();
  const auto& nodes = compilation.graph.main().nodes;
  const auto estimated = std::ranges::find_if(
      nodes, [](const source::Node& node) { return node.runs() && node.work.is_estimate; });
  if (estimated != nodes.end()) event.estimated_operator = estimated->operator_name;
  if (events.wants_placement(event))
    event.placement =
        std::make_shared<const PlacementReport>(std::move(describer).placement(event.framework));
}

}  // namespace nnemu
