#include "emulator/simulation/runtime_events.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/compilation/compilation.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

std::span<const OperationIndex> operations_of(const Stage& stage) {
  if (const Step* step = std::get_if<Step>(&stage)) return step->operations;
  return {&std::get<Interpreted>(stage).operation, 1};
}

std::vector<StepReport> describe_steps(const Scenario& scenario, const Plan& plan) {
  std::vector<StepReport> steps;
  for_each_stage(plan.main, [&](const Block& block, const Stage& stage) {
    const Step* step = std::get_if<Step>(&stage);
    StepReport report{.device = step != nullptr ? scenario.device(step->device->index()).name
                                                : std::string(kInterpreterName),
                      .referenced = &block != &plan.main,
                      .cache = step != nullptr ? step->cache : CacheOutcome::kOff};
    report.operations.reserve(operations_of(stage).size());
    for (const OperationIndex index : operations_of(stage)) {
      const Operation& operation = block.source->operations[index];
      report.operations.push_back(operation.number);
      const std::string_view kind = kind_of(operation);
      if (std::ranges::find(report.kinds, kind) == report.kinds.end()) report.kinds.emplace_back(kind);
    }
    std::ranges::sort(report.operations);
    steps.push_back(std::move(report));
  });
  return steps;
}

// Returns nothing if the latency model cannot predict the time without a run.
std::optional<Duration> expected_time_on_cpu(const Scenario& scenario, const Model& model) {
  const auto is_predictable = [&](OperationCode code) {
    // If another device lists a time for the operation and the CPU does not, the CPU's rates probably do not
    // describe that work.
    const auto lists = [&](const DeviceSpec& device) { return device.latency.operations.contains(code); };
    return code != OperationCode::kCustom && !is_extension(code) && !is_control_flow(code) &&
           (lists(scenario.cpu) || std::ranges::none_of(scenario.devices, lists));
  };
  if (!std::ranges::all_of(model.operations, is_predictable, &Operation::code) ||
      !std::ranges::all_of(ops::static_loads(model), [](const auto& load) { return load.has_value(); }))
    return std::nullopt;
  const LatencyModel cpu(scenario.cpu, scenario.cpu);
  const auto times = cpu.expected_times(model);
  return cpu.dispatch(false).mean() + to_duration(std::accumulate(times.begin(), times.end(), 0.0));
}

Exclusion::Rule exclusion_rule(Refusal::Rule rule) {
  switch (rule) {
    case Refusal::Rule::kNoDeviceForm:
      return Exclusion::Rule::kNoDeviceForm;
    case Refusal::Rule::kFeatureLevel:
      return Exclusion::Rule::kFeatureLevel;
    case Refusal::Rule::kExtension:
      return Exclusion::Rule::kExtension;
    case Refusal::Rule::kExcept:
      return Exclusion::Rule::kExcept;
    case Refusal::Rule::kReferenced:
      return Exclusion::Rule::kReferenced;
    case Refusal::Rule::kOperations:
      break;
  }
  return Exclusion::Rule::kOperations;
}

Exclusion exclusion_by(const Refusal& refusal, const DeviceSpec& device) {
  Exclusion exclusion{.rule = exclusion_rule(refusal.rule),
                      .device = device.name,
                      .pattern = refusal.pattern,
                      .reason = refusal.reason};
  // A pattern that only names operations has no value to show, so the pattern itself is shown.
  if (exclusion.rule == Exclusion::Rule::kExcept && exclusion.reason.ends_with(']'))
    exclusion.reason += ", " + to_yaml(device.supports.except[refusal.pattern]);
  return exclusion;
}

// Returns the name of the reported performance figure that applies to the operation.
std::string_view performance_figure(const Model& model, const Operation& operation) {
  if (is_control_flow(operation.code)) return "it with its models";
  const OperandCode type = model.operands[operation.inputs.front()].type.code;
  return model.relaxed && type == OperandCode::kTensorFloat32 ? "relaxed float32" : element_name(type);
}

// Builds the PlacementReport of one compilation. It decides nothing: the partitioner's record says what kept
// each operation from each device, and the device's support rules supply the words for a rejection.
class PlacementDescriber {
 public:
  PlacementDescriber(const Scenario& scenario, const CompilationRecord& compilation)
      : scenario_(scenario),
        compilation_(compilation),
        cpu_(static_cast<DeviceIndex>(scenario.devices.size())),
        operation_counts_(scenario.device_count()) {
    for (const Model* model : referenced_models(*compilation.model))
      graphs_.emplace(model, graphs_.size() + 1);
  }

  PlacementReport describe(std::span<const StepReport> steps) && {
    if (compilation_.plan) {
      for_each_stage(compilation_.plan->main, [&](const Block& block, const Stage& stage) {
        add_step(block, stage, steps[report_.steps.size()]);
      });
    } else {
      for (const OperationIndex index : compilation_.model->operations.indices())
        add_operation({compilation_.model.get(), index, 0, cpu_});
    }
    // The CPU's count is cleared so that the CPU is not chosen as the busiest device.
    operation_counts_[cpu_] = 0;
    busiest_ =
        static_cast<DeviceIndex>(std::ranges::max_element(operation_counts_) - operation_counts_.begin());

    for (std::size_t at = 0; at < sources_.size(); ++at) {
      for (Exclusion& exclusion : exclusions_of(sources_[at])) add_exclusion(std::move(exclusion), at);
    }
    std::ranges::stable_sort(report_.exclusions, std::greater(), [](const Exclusion& exclusion) {
      return std::pair(exclusion.time, exclusion.operations.size());
    });
    report_.time_on_cpu = expected_time_on_cpu(scenario_, *compilation_.model);
    return std::move(report_);
  }

 private:
  using Obstacle = PlacementDecision::Obstacle;

  // An operation of the compiled model, with the device that runs it.
  struct Source {
    const Model* model = nullptr;
    OperationIndex index{};
    // The Block::number of the block that holds the operation. It is 0 for the main model.
    std::uint32_t block = 0;
    DeviceIndex device{};

    const Operation& operation() const { return model->operations[index]; }
  };
  // The mean times of one model on one device, in nanoseconds.
  struct ExpectedTimes {
    IndexedVector<OperationIndex, double> operations;
    double total = 0;
    std::vector<OperationTime> terms;
  };
  using DeviceAndModel = std::pair<DeviceIndex, const Model*>;

  void add_step(const Block& block, const Stage& stage, const StepReport& summary) {
    const Step* step = std::get_if<Step>(&stage);
    const DeviceIndex device = step != nullptr ? step->device->index() : cpu_;
    PlacedStep placed{.device = summary.device, .referenced = summary.referenced, .cache = summary.cache};
    for (const OperationIndex index : operations_of(stage)) {
      placed.operations.push_back(report_.operations.size());
      PlacedOperation& operation = add_operation({block.source.get(), index, block.number, device});
      operation.device = placed.device;
      operation.step = report_.steps.size();
      // The time of an interpreted operation is in the steps of its models.
      if (step == nullptr) continue;
      const ExpectedTimes& times = times_on(device, *block.source);
      operation.time = to_duration(times.operations[index]);
      add_terms(times.terms[position(index)], operation.terms);
    }
    report_.steps.push_back(std::move(placed));
  }

  PlacedOperation& add_operation(const Source& source) {
    const Operation& operation = source.operation();
    PlacedOperation placed{.number = operation.number,
                           .kind = std::string(kind_of(operation)),
                           .name = operation.name,
                           .graph = source.block == 0 ? 0 : graphs_.at(source.model),
                           .index = static_cast<std::uint32_t>(source.index)};
    for (const OperandIndex input : operation.inputs) {
      if (const auto writer = writers_.find({source.block, input}); writer != writers_.end())
        placed.reads_from.push_back(writer->second);
    }
    std::ranges::sort(placed.reads_from);
    placed.reads_from.erase(std::ranges::unique(placed.reads_from).begin(), placed.reads_from.end());
    for (const OperandIndex output : operation.outputs) writers_[{source.block, output}] = sources_.size();
    sources_.push_back(source);
    ++operation_counts_[source.device];
    return report_.operations.emplace_back(std::move(placed));
  }

  const ExpectedTimes& times_on(DeviceIndex device, const Model& model) {
    const auto [entry, is_new] = times_.try_emplace({device, &model});
    ExpectedTimes& times = entry->second;
    if (is_new) {
      const LatencyModel latency(scenario_.device(device), scenario_.cpu);
      times.operations = latency.expected_times(model);
      times.terms = latency.operations(model);
      times.total = std::accumulate(times.operations.begin(), times.operations.end(), 0.0);
    }
    return times;
  }

  const std::optional<Refusal>& refusal_by(DeviceIndex device, const Source& source) {
    const auto [entry, is_new] = refusals_.try_emplace({device, source.model});
    if (is_new) entry->second = refusals(scenario_.device(device), *source.model);
    return entry->second[source.index];
  }

  const PlacementDecision& decision_on(const Source& source) const {
    return compilation_.partition.decisions[source.block];
  }

  // For a device that the partitioner did not ask, this uses the scenario's figures.
  float reported_cost_on(DeviceIndex device, const Source& source) const {
    const PlacementDecision& decision = decision_on(source);
    const Candidate* candidate = decision.find_candidate(device);
    return reported_cost(
        *source.model, source.operation(),
        candidate != nullptr ? *candidate->performance : scenario_.device(device).performance,
        decision.preference);
  }

  std::string compare_performance(DeviceIndex device, const Source& source) const {
    const float lost = reported_cost_on(device, source);
    const float won = reported_cost_on(source.device, source);
    return fmt::format("its reported {} for {} is {:g}, and that of {} is {:g}{}",
                       decision_on(source).preference == Preference::kLowPower ? "power" : "time",
                       performance_figure(*source.model, source.operation()), lost,
                       scenario_.device(source.device).name, won, lost == won ? ", which wins the tie" : "");
  }

  Exclusion describe_obstacle(Obstacle obstacle, DeviceIndex device, const Source& source) {
    using Rule = Exclusion::Rule;
    const DeviceSpec& spec = scenario_.device(device);
    const auto exclusion = [&](Rule rule, std::string_view reason) {
      return Exclusion{.rule = rule, .device = spec.name, .reason = std::string(reason)};
    };
    // A driver's failure is not the reason for an operation that it would have rejected anyway.
    if (obstacle == Obstacle::kUnsupported || obstacle == Obstacle::kNoAnswer) {
      if (const std::optional<Refusal>& refusal = refusal_by(device, source))
        return exclusion_by(*refusal, spec);
    }
    switch (obstacle) {
      case Obstacle::kNotListed:
        return exclusion(Rule::kNotListed, "it is not among the stream's devices");
      case Obstacle::kNoAnswer:
        return exclusion(Rule::kNoAnswer, decision_on(source).find_failure(device)->cause.message());
      case Obstacle::kUnsupported:
        return exclusion(Rule::kDriver, "its driver did not accept it");
      case Obstacle::kUnknownSize:
        return exclusion(Rule::kUnknownSize,
                         "only the CPU runs an IF or WHILE with a tensor of unknown size");
      case Obstacle::kCost:
        return exclusion(Rule::kCost,
                         "the plan costs less with it on " + scenario_.device(source.device).name);
      case Obstacle::kReportedPerformance:
        break;
    }
    return exclusion(Rule::kReportedPerformance, compare_performance(device, source));
  }

  // Returns true if a user might expect the operation on this device, so that its absence needs a reason.
  // That is so for every device if the operation is on the CPU. Otherwise it is so for a device that holds
  // most of the model, reports better performance, or really is faster.
  bool is_expected_on(DeviceIndex device, const Source& source) {
    return source.device == cpu_ || device == busiest_ ||
           reported_cost_on(device, source) < reported_cost_on(source.device, source) ||
           times_on(device, *source.model).total < times_on(source.device, *source.model).total;
  }

  // Returns nothing unless every device of the failed compilation was unable to take the operation.
  std::vector<Exclusion> exclusions_without_plan(const Source& source) {
    std::vector<Exclusion> exclusions;
    if (compilation_.partition.decisions.empty()) return exclusions;
    for (const DeviceIndex device : operation_counts_.indices()) {
      const Obstacle obstacle = decision_on(source).obstacle(device, *source.model, source.index);
      if (obstacle == Obstacle::kNotListed) continue;
      // These two obstacles mean that the device was able to take the operation.
      if (obstacle == Obstacle::kCost || obstacle == Obstacle::kReportedPerformance) return {};
      exclusions.push_back(describe_obstacle(obstacle, device, source));
    }
    return exclusions;
  }

  std::vector<Exclusion> exclusions_of(const Source& source) {
    if (!compilation_.plan) return exclusions_without_plan(source);
    if (compilation_.replaced_failed_plan) {
      return {{.rule = Exclusion::Rule::kCompileFailure,
               .reason = fmt::format("the whole model went to the CPU when compiling failed: {}",
                                     compilation_.partition.fallback_cause.message())}};
    }
    if (compilation_.partitioning_off)
      return {{.rule = Exclusion::Rule::kPartitioningOff, .reason = "runtime.partitioning is off"}};

    std::vector<Exclusion> exclusions;
    for (const DeviceIndex device : operation_counts_.indices()) {
      if (device == cpu_ || device == source.device || !scenario_.device(device).access.nnapi ||
          !is_expected_on(device, source))
        continue;
      const Obstacle obstacle = decision_on(source).obstacle(device, *source.model, source.index);
      exclusions.push_back(describe_obstacle(obstacle, device, source));
    }
    return exclusions;
  }

  // Adds the operation to the group of those that are excluded for the same reason.
  void add_exclusion(Exclusion exclusion, std::size_t operation) {
    PlacedOperation& placed = report_.operations[operation];
    if (!placed.reason.empty()) placed.reason += "; ";
    placed.reason += exclusion.device.empty()
                         ? exclusion.reason
                         : fmt::format("not on {}: {}", exclusion.device, exclusion.reason);

    // The reasons of these rules name a tensor, so no two operations would share one.
    const bool varies =
        exclusion.rule == Exclusion::Rule::kExcept || exclusion.rule == Exclusion::Rule::kReferenced;
    const auto [entry, is_new] = groups_.try_emplace(
        {exclusion.device, exclusion.rule, exclusion.pattern, varies ? "" : exclusion.reason},
        report_.exclusions.size());
    if (is_new) report_.exclusions.push_back(std::move(exclusion));
    Exclusion& group = report_.exclusions[entry->second];
    group.operations.push_back(operation);
    group.time = saturating_add(Time(group.time), placed.time).time_since_epoch();
  }

  const Scenario& scenario_;
  const CompilationRecord& compilation_;
  DeviceIndex cpu_;
  DeviceIndex busiest_{};  // The device with the most operations, not counting the CPU.
  PlacementReport report_;
  std::vector<Source> sources_;  // There is one for each of the report's operations.
  IndexedVector<DeviceIndex, std::size_t> operation_counts_;
  // Gives each referenced model its number in the report, counting from 1.
  std::map<const Model*, std::uint32_t> graphs_;
  // Gives the position of the operation that writes each operand of each block.
  std::map<std::pair<std::uint32_t, OperandIndex>, std::size_t> writers_;
  std::map<DeviceAndModel, ExpectedTimes> times_;
  std::map<DeviceAndModel, IndexedVector<OperationIndex, std::optional<Refusal>>> refusals_;
  // Gives the position in `report_.exclusions` for each device, rule, pattern and reason.
  std::map<std::tuple<std::string, Exclusion::Rule, std::size_t, std::string>, std::size_t> groups_;
};

}  // namespace

void RuntimeEvents::compilation_ended(const CompilationRecord& compilation) {
  CompilationEnded event{.client = compilation.client,
                         .status = compilation.status,
                         .fallback_cause = compilation.partition.fallback_cause,
                         .began = compilation.began,
                         .ended = compilation.ended};
  if (compilation.plan) event.steps = describe_steps(scenario_, *compilation.plan);
  if (events_.wants_placement(event)) {
    event.placement = std::make_shared<const PlacementReport>(
        PlacementDescriber(scenario_, compilation).describe(event.steps));
  }
  events_.send(event);
}

}  // namespace nnemu
