#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/report/tally/executions.h"
#include "emulator/scenario/scenario.h"

namespace nnemu {

// Keeps the placement of one stream's first plan, and times each of its steps as the stream runs.
class PlanMeter final : public EventReader {
 public:
  // The scenario must outlive the meter.
  PlanMeter(const Scenario& scenario, std::size_t stream)
      : scenario_(scenario), client_(static_cast<ClientIndex>(stream)) {}

  void subscribe(EventSource& events) override;

  // These two return means over the executions that returned a result. `executions` is the number of those.
  PlacementReport placement(std::uint64_t executions) const;
  Duration time_outside_the_plan(std::uint64_t executions) const { return sum_of(outside_.mean(executions)); }

  const std::vector<PartitionReport>& partitions() const { return partitions_; }
  const std::optional<DelegateFailure>& delegate_failure() const { return delegate_failure_; }

 private:
  struct Sums {
    std::uint64_t runs = 0;
    StepTimes time;
  };

  bool needs_placement(const CompilationEnded& event) const;
  bool is_in_first_plan(const PlanStepRuns::Key& step) const;

  void compilation_ended(const CompilationEnded& event);
  void execution_began(const ExecutionBegan& event);
  void step_ran(const StepRan& event) { executions_.add_step(event); }
  void execution_ended(const ExecutionEnded& event);

  const Scenario& scenario_;
  ClientIndex client_;
  std::shared_ptr<const PlacementReport> placement_;
  std::vector<PartitionReport> partitions_;
  std::optional<DelegateFailure> delegate_failure_;
  bool has_other_partitions_ = false;  // The framework's latest interpreter differs from its first.
  std::vector<Sums> sums_;             // There is one for each of the placement's steps.
  // The time of all steps that are not in the first plan.
  StepTimes outside_;
  ExecutionFold executions_{ExecutionDetail::kPlanSteps};
};

}  // namespace nnemu
