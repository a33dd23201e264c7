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
  using Tensors = std::vector<cpu::Tensor>;

  // `taints` come from a real execution, and say which steps run a model from a stale cache. All arguments
  // must outlive this object.
  PlanReplay(const Scenario& scenario, const Plan& plan, std::span<const ValueTaint> taints)
      : scenario_(scenario), plan_(plan), taints_(taints) {}

  Result<Tensors> run(std::span<const cpu::Tensor> inputs) const {
    return run(plan_.main, Tensors(inputs.begin(), inputs.end()));
  }
  // Adds to a key in the cache everything that determines the outputs, apart from the inputs.
  void add_to_key(ResultCache& result_cache, std::vector<ContentHash>& key) const;

 private:
  const SharedModel& model_of(const Step& step) const;
  const cpu::Numerics& numerics_of(const Step& step) const;

  Result<Tensors> run(const Block& block, Tensors inputs) const;
  Result<Tensors> run(const Step& step, const Tensors& inputs) const;
  Result<Tensors> run(const Interpreted& stage, Tensors inputs) const;

  const Scenario& scenario_;
  const Plan& plan_;
  std::span<const ValueTaint> taints_;
};

}  // namespace nnemu
