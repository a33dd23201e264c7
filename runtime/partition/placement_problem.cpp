#include "runtime/partition/placement_problem.h"

#include <algorithm>
#include <limits>

namespace nnemu {

PlacementProblem::PlacementProblem(const Model& model, std::span<const Candidate> candidates,
                                   std::vector<DeviceCosts> costs)
    : model_(model), candidates_(candidates), readers_(model), step_of_(model.operations.size()) {
  for (std::size_t place = 0; place < candidates.size(); ++place) {
    costs_.add(std::move(costs[place]));
    std::vector<bool>& allowed = allowed_.emplace_back(candidates[place].supported);
    for (const OperationIndex index : model.operations.indices()) {
      if (!candidates[place].is_cpu && runs_only_on_the_cpu(model, model.operations[index]))
        allowed[position(index)] = false;
    }
  }
  for (const Operand& operand : model.operands) bytes_.add(static_cast<double>(operand.type.bytes()));
}

double PlacementProblem::cost(const Placement& placement) const {
  const std::vector<StageOutline> steps = order_stages(model_, readers_, placement);
  // Steps are numbered from 1 here, so that 0 in `held_by_` means that no step has used the operand.
  for (std::uint32_t number = 1; number <= steps.size(); ++number) {
    for (const OperationIndex index : steps[number - 1].operations) step_of_[index] = number;
  }
  held_by_.assign(model_.operands.size(), 0);
  double total = 0;
  for (std::uint32_t number = 1; number <= steps.size(); ++number)
    total += cost_of_step(steps[number - 1], number, steps.size() == 1);
  return total;
}

double PlacementProblem::cost_of_step(const StageOutline& step, std::uint32_t number,
                                      bool is_whole_model) const {
  const DeviceCosts& costs = costs_[step.place];
  const bool reports_shapes = candidates_[position(step.place)].level >= FeatureLevel::k3;
  const auto in_another_step = [&](OperationIndex reader) { return step_of_[reader] != number; };
  double total = costs.per_step;
  bool has_input = false;
  bool has_output = false;
  bool rejected = false;
  for (const OperationIndex index : step.operations) {
    total += costs.operations[index];
    for (const OperandIndex input : model_.operations[index].inputs) {
      if (!passes_between_steps(model_.operands[input]) || std::exchange(held_by_[input], number) == number)
        continue;
      total += costs.per_byte * bytes_[input];
      has_input = true;
    }
    for (const OperandIndex output : model_.operations[index].outputs) {
      held_by_[output] = number;
      if (model_.operands[output].lifetime != Lifetime::kOutput &&
          std::ranges::none_of(readers_.of(output), in_another_step))
        continue;
      total += costs.per_byte * bytes_[output];
      has_output = true;
      // A size of 0 bytes means an unknown size, which a driver below feature level 3 cannot report.
      rejected |= bytes_[output] == 0 && !reports_shapes;
    }
  }
  // A step is a model of its own, so it needs at least one input and one output.
  rejected |= !is_whole_model && !(has_input && has_output);
  return rejected ? std::numeric_limits<double>::infinity() : total;
}

}  // namespace nnemu
