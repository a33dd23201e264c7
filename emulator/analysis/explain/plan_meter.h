#pragma once

#include <map>
#include <optional>
#include <vector>

#include "emulator/analysis/explain/placement.h"
#include "emulator/report/tally/step_times.h"

namespace nnemu {

// Explains the first plan of one stream, and times each of its steps as the stream runs.
class PlanMeter final : public EventReader {
 public:
  // The scenario must outlive it.
  PlanMeter(const Scenario& scenario, std::size_t stream);

  void compilation_ended(const CompilationEnded& event) override;
  void step_ran(const StepRan& event) override;
  void execution_ended(const ExecutionEnded& event) override;

  // These two give means over the executions that returned a result, of which there were so many.
  PlacementReport placement(std::uint64_t executions) const;
  Duration time_outside_the_plan(std::uint64_t executions) const { return sum_of(outside_.mean(executions)); }
  const std::vector<SourceOperation>& sources() const { return sources_; }

 private:
  struct Sums {
    std::uint64_t runs = 0;
    StepTimes times;
  };
  // The sums of one execution. The first entry is for steps outside the plan, and the plan's steps follow.
  using SumsByStep = std::vector<Sums>;

  void follow(const Plan& plan);
  std::optional<std::size_t> position_of(const StepRan& event);

  const Scenario& scenario_;
  ClientIndex client_;
  StreamSpec stream_;
  PlacementReport placement_;
  std::vector<SourceOperation> sources_;
  std::vector<Sums> sums_;  // One for each of the placement's steps.
  // These two are for the latest compilation. A driver builds a model of its own from a cache, which is
  // known by its size and by the order that the steps run in.
  std::map<std::pair<DeviceIndex, const Model*>, std::size_t> steps_;
  std::multimap<std::pair<DeviceIndex, std::size_t>, std::size_t> cached_steps_;
  StepTimes outside_;
  UnfinishedSums<SumsByStep> unfinished_;
};

}  // namespace nnemu
