#include "runtime/partition/placement.h"

#include <algorithm>
#include <map>

namespace nnemu {
namespace {

// Computes costs from one device's reported performance. It caches the total of each referenced model.
class ReportedCosts {
 public:
  ReportedCosts(const Performance& performance, Preference preference)
      : performance_(performance), preference_(preference) {}

  float cost(const Model& model, const Operation& operation) {
    const auto referenced = [&](std::size_t input) {
      return cost(*model.operands[operation.inputs[input]].model);
    };
    // An IF costs the average of its two branches. A WHILE costs one run of its condition and one of its
    // body.
    if (operation.code == OperationCode::kIf)
      return pick(performance_.if_operation) + 0.5F * (referenced(1) + referenced(2));
    if (operation.code == OperationCode::kWhile)
      return pick(performance_.while_operation) + referenced(0) + referenced(1);
    const OperandCode type = model.operands[operation.inputs.front()].type.code;
    return pick(model.relaxed && is_float32(type) ? performance_.relaxed : performance_.of(type));
  }

 private:
  float cost(const Model& model) {
    if (const auto known = model_costs_.find(&model); known != model_costs_.end()) return known->second;
    float sum = 0;
    for (const Operation& operation : model.operations) sum += cost(model, operation);
    return model_costs_[&model] = sum;
  }

  float pick(const PerformanceInfo& claim) const {
    return preference_ == Preference::kLowPower ? claim.power : claim.time;
  }

  const Performance& performance_;
  Preference preference_;
  std::map<const Model*, float> model_costs_;
};

bool has_unknown_size(const Model& model, const std::vector<OperandIndex>& operands) {
  return std::ranges::any_of(operands, [&](OperandIndex index) {
    const Operand& operand = model.operands[index];
    if (!operand.model) return !operand.type.has_known_size();
    return has_unknown_size(*operand.model, operand.model->inputs) ||
           has_unknown_size(*operand.model, operand.model->outputs);
  });
}

}  // namespace

bool runs_only_on_the_cpu(const Model& model, const Operation& operation) {
  return is_control_flow(operation.code) &&
         (has_unknown_size(model, operation.inputs) || has_unknown_size(model, operation.outputs));
}

const Candidate* PlacementDecision::find_candidate(DeviceIndex device) const {
  const auto found = std::ranges::find(candidates, device, &Candidate::device);
  return found == candidates.end() ? nullptr : &*found;
}

const DriverFailure* PlacementDecision::find_failure(DeviceIndex device) const {
  const auto found = std::ranges::find(failures, device, &DriverFailure::device);
  return found == failures.end() ? nullptr : &*found;
}

PlacementDecision::Obstacle PlacementDecision::obstacle(DeviceIndex device, const Model& model,
                                                        OperationIndex index) const {
  if (find_failure(device) != nullptr) return Obstacle::kNoAnswer;
  const Candidate* candidate = find_candidate(device);
  if (candidate == nullptr) return Obstacle::kNotListed;
  if (!candidate->supported[position(index)]) return Obstacle::kUnsupported;
  if (!candidate->is_cpu && runs_only_on_the_cpu(model, model.operations[index]))
    return Obstacle::kUnknownSize;
  return by_cost ? Obstacle::kCost : Obstacle::kReportedPerformance;
}

void interpret_control_flow(const Model& model, std::span<const Candidate> candidates, Placement& placement) {
  for (const OperationIndex index : model.operations.indices()) {
    const Operation& operation = model.operations[index];
    if (is_control_flow(operation.code) && candidates[position(placement[index])].is_cpu &&
        !runs_only_on_the_cpu(model, operation)) {
      placement[index] = Place::kInterpreter;
    }
  }
}

float reported_cost(const Model& model, const Operation& operation, const Performance& performance,
                    Preference preference) {
  return ReportedCosts(performance, preference).cost(model, operation);
}

Result<Placement> place_by_reported_performance(const Model& model, std::span<const Candidate> candidates,
                                                Preference preference) {
  std::vector<ReportedCosts> reported;
  reported.reserve(candidates.size());
  for (const Candidate& candidate : candidates) reported.emplace_back(*candidate.performance, preference);

  Placement placement;
  placement.reserve(model.operations.size());
  for (const OperationIndex index : model.operations.indices()) {
    const Operation& operation = model.operations[index];
    const bool cpu_only = runs_only_on_the_cpu(model, operation);
    std::optional<std::size_t> best;
    float best_cost = 0;
    for (std::size_t place = 0; place < candidates.size(); ++place) {
      const Candidate& candidate = candidates[place];
      if (!candidate.supported[position(index)] || (cpu_only && !candidate.is_cpu)) continue;
      const float cost = reported[place].cost(model, operation);
      if (!best || cost < best_cost || (cost == best_cost && candidate.is_cpu)) {
        best = place;
        best_cost = cost;
      }
    }
    if (!best) return bad_data("no device of this compilation supports {}", describe(model, index));
    placement.push_back(static_cast<Place>(*best));
  }
  return placement;
}

}  // namespace nnemu
