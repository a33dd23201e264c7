#include "emulator/analysis/explain/plan_meter.h"

#include "runtime/device/connection.h"

namespace nnemu {

PlanMeter::PlanMeter(const Scenario& scenario, std::size_t stream)
    : scenario_(scenario), client_(static_cast<ClientIndex>(stream)), stream_(scenario.workload[stream]) {}

void PlanMeter::compilation_ended(const CompilationEnded& event) {
  if (event.client != client_) return;
  const bool is_first = sources_.empty();
  if (is_first || (sums_.empty() && event.plan)) {
    if (!is_first && stream_.on_error.devices) stream_.devices = *stream_.on_error.devices;
    placement_ = explain_placement(scenario_, event, &stream_);
    sources_ = source_operations(event);
    sums_.resize(placement_.steps.size());
  }
  steps_.clear();
  cached_steps_.clear();
  if (event.plan) follow(*event.plan);
}

// A later plan's steps count as the first plan's where they are the same.
void PlanMeter::follow(const Plan& plan) {
  std::size_t stages = 0;
  for_each_stage(plan.main, [&](const Block&, const Stage& stage) {
    const std::size_t at = stages++;
    const Step* step = std::get_if<Step>(&stage);
    if (step == nullptr || at >= placement_.steps.size()) return;
    const DeviceIndex device = step->device->index();
    const PlacedStep& first = placement_.steps[at];
    if (first.device != scenario_.device(device).name || first.operations.size() != step->operations.size())
      return;
    steps_.try_emplace({device, step->model.get()}, at);
    if (step->cache == CacheOutcome::kHit)
      cached_steps_.emplace(std::pair(device, step->operations.size()), at);
  });
}

std::optional<std::size_t> PlanMeter::position_of(const StepRan& event) {
  if (event.model == nullptr) return std::nullopt;
  auto known = steps_.find({event.device, event.model});
  if (known == steps_.end()) {
    const auto [cached, end] = cached_steps_.equal_range({event.device, event.model->operations.size()});
    if (cached == end) return std::nullopt;
    known = steps_.try_emplace({event.device, event.model}, cached->second).first;
    cached_steps_.erase(cached);
  }
  return known->second;
}

void PlanMeter::step_ran(const StepRan& event) {
  if (event.origin.client != client_) return;
  const std::optional<std::size_t> step = position_of(event);
  SumsByStep& execution = unfinished_.of(event.origin.execution);
  execution.resize(1 + sums_.size());
  Sums& sums = execution[step ? 1 + *step : 0];
  ++sums.runs;
  sums.times.add(event);
}

void PlanMeter::execution_ended(const ExecutionEnded& event) {
  if (event.origin.client != client_) return;
  const SumsByStep* execution = unfinished_.take(event.origin.execution);
  if (execution == nullptr || event.outcome == Outcome::kFailed) return;
  outside_.add(execution->front().times);
  for (std::size_t at = 1; at < execution->size(); ++at) {
    sums_[at - 1].runs += (*execution)[at].runs;
    sums_[at - 1].times.add((*execution)[at].times);
  }
}

PlacementReport PlanMeter::placement(std::uint64_t executions) const {
  PlacementReport report = placement_;
  for (std::size_t at = 0; at < sums_.size() && executions > 0; ++at) {
    PlacedStep& step = report.steps[at];
    step.runs = static_cast<double>(sums_[at].runs) / static_cast<double>(executions);
    step.time = sums_[at].times.mean(executions);
  }
  return report;
}

}  // namespace nnemu
