#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/events.h"
#include "emulator/simulation/values/input_set.h"
#include "runtime/partition/plan.h"

namespace nnemu {

class PartitionChain;

// A framework's partitions, with the plan that each was compiled to.
struct CompiledChain {
  std::shared_ptr<const PartitionChain> chain;
  std::vector<const Plan*> plans;  // Each partition has one, which is null if it has nothing to run.
  SharedModel whole_model;         // The reference for the whole graph, which no device runs.
};

// Refers to what an execution ran, which is either NNAPI's plan or a framework's partitions. The judge uses
// it to repeat the computation outside virtual time, where no faults fire.
class ExecutedPlan {
 public:
  ExecutedPlan(const Plan& plan) : plan_(&plan) {}
  ExecutedPlan(const CompiledChain& chain) : plan_(&chain) {}

  const Model& whole_model() const {
    const auto* chain = std::get_if<const CompiledChain*>(&plan_);
    return chain != nullptr ? *(*chain)->whole_model : *std::get<const Plan*>(plan_)->main.source;
  }

  // Returns true if the values may differ from the reference even on devices with exact arithmetic, because
  // a delegate translates some node inexactly.
  bool translation_may_differ() const;

  // Judges what the same devices would compute for each input set. There is no verdict where they or the
  // reference would fail. `taints` says which steps ran a stale cached model. `result_cache` may be null.
  std::vector<std::optional<Verdict>> judge_replays(const Scenario& scenario,
                                                    std::span<const ValueTaint> taints,
                                                    std::span<InputSet* const> inputs,
                                                    const Tolerance& tolerance,
                                                    ResultCache* result_cache) const;

  // Finds the first tensor of a wrong execution that is out of tolerance, and the cause.
  ValuesMismatched find_first_mismatch(const Scenario& scenario, const Origin& origin,
                                       std::span<const cpu::Tensor> inputs,
                                       std::span<const ValueTaint> taints, const Tolerance& tolerance) const;

 private:
  std::variant<const Plan*, const CompiledChain*> plan_;
};

}  // namespace nnemu
