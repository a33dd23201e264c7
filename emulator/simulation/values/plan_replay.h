#pragma once

#include <span>
#include <vector>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/values/input_set.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// Computes what a plan's devices would return for other inputs. It takes no virtual time and meets no faults.
class PlanReplay {
 public:
  // The taints of a real execution tell which steps run a stale cache's model. All arguments must outlive it,
  // and `result_cache` may be null.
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
  std::vector<ContentHash> plan_key_;  // Everything but the inputs that decides the outputs.
};

}  // namespace nnemu
