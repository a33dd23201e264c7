#include "emulator/analysis/explain/plan_meter.h"

#include <algorithm>

namespace nnemu {

void PlanMeter::subscribe(EventSource& events) {
  events.request_placements([this](const CompilationEnded& event) { return needs_placement(event); });
  events.subscribe<&PlanMeter::compilation_ended, &PlanMeter::execution_began, &PlanMeter::step_ran,
                   &PlanMeter::execution_ended>(*this);
}

// A failed first compilation is kept only until one succeeds.
bool PlanMeter::needs_placement(const CompilationEnded& event) const {
  return event.client == client_ && (!placement_ || (placement_->steps.empty() && event.status.ok()));
}

void PlanMeter::compilation_ended(const CompilationEnded& event) {
  if (event.client != client_) return;
  if (!placement_ && !delegate_failure_) delegate_failure_ = event.delegate_failure;
  if (needs_placement(event) && event.placement) {
    placement_ = event.placement;
    partitions_ = event.partitions;
    sums_.resize(placement_->steps.size());
  }
  has_other_partitions_ = !std::ranges::equal(
      event.partitions, partitions_, [](const PartitionReport& one, const PartitionReport& other) {
        return one.delegate == other.delegate && one.nodes == other.nodes;
      });
}

void PlanMeter::execution_began(const ExecutionBegan& event) {
  if (event.origin.client == client_) executions_.begin(event);
}

// A step of a later plan counts as the first plan's if it has the same position, device and size.
bool PlanMeter::is_in_first_plan(const PlanStepRuns::Key& step) const {
  if (!step.plan_position || *step.plan_position >= sums_.size()) return false;
  const PlacedStep& first = placement_->steps[*step.plan_position];
  if (first.device != scenario_.device(step.device).name) return false;
  // A framework's placement counts nodes, which need not match the step's operations one to one.
  return partitions_.empty() ? first.operations.size() == step.operation_count : !has_other_partitions_;
}

void PlanMeter::execution_ended(const ExecutionEnded& event) {
  const ExecutionRecord* record = executions_.finish(event);
  if (record == nullptr || event.outcome == Outcome::kFailed) return;
  for (const PlanStepRuns& step : record->details.plan_steps) {
    if (is_in_first_plan(step.key)) {
      Sums& sums = sums_[*step.key.plan_position];
      sums.runs += step.runs;
      sums.time.add(step.time);
    } else {
      outside_.add(step.time);
    }
  }
}

PlacementReport PlanMeter::placement(std::uint64_t executions) const {
  PlacementReport report = placement_ ? *placement_ : PlacementReport();
  for (std::size_t at = 0; at < sums_.size() && executions > 0; ++at) {
    PlacedStep& step = report.steps[at];
    step.runs = static_cast<double>(sums_[at].runs) / static_cast<double>(executions);
    step.time = sums_[at].time.mean(executions);
  }
  return report;
}

}  // namespace nnemu
