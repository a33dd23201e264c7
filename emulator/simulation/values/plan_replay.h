#pragma once

#include <span>
#include <vector>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/values/input_set.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// Computes what a plan's devices would return for other inputs. This takes no virtual time and triggers no
// faults.
class PlanReplay {
 public:
  // `taints` come from a real execution, and say which steps run a model from a stale cache. All arguments
  // must outlive this object. `result_cache` may be null.
  PlanReplay(const Scenario& scenario, const Plan& plan, std::span<const ValueTaint> taints,
             ResultCache* result_cache);

  // Returns null if the execution would fail.
  ResultCache::Outputs run(const InputSet& inputs) const;

 private:
  using Tensors = std::vector<cpu::Tensor>;

  const SharedModel& model_of(const Step& step) const;
  const cpu::Numerics& numerics_of(const Step& step) const;

  Result<Tensors> run(const Block& block, Tensors inputs) const;
  Result<Tensors> run(const Step& step, const Tensors& inputs) const;
  Result<Tensors> run(const Interpreted& stage, Tensors inputs) const;

  const Scenario& scenario_;
  const Plan& plan_;
  std::span<const ValueTaint> taints_;
  ResultCache* result_cache_;
  // Identifies everything that determines the outputs, apart from the inputs.
  std::vector<ContentHash> plan_key_;
};

}  // namespace nnemu
