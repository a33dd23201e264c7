#pragma once

#include <span>
#include <vector>

#include "runtime/model/ordering.h"
#include "runtime/partition/cost_model.h"
#include "runtime/partition/stage_order.h"

namespace nnemu {

// A model to be placed, with the supported operations and the costs of each candidate device.
class PlacementProblem {
 public:
  // `costs` has one entry for each candidate. The model and the candidates must outlive this object.
  PlacementProblem(const Model& model, std::span<const Candidate> candidates, std::vector<DeviceCosts> costs);

  const Model& model() const { return model_; }
  const Readers& readers() const { return readers_; }
  IndexedVector<Place, DeviceCosts>::Indices places() const { return costs_.indices(); }
  const DeviceCosts& costs(Place place) const { return costs_[place]; }
  // Returns 0 if the operand's size is unknown.
  double bytes(OperandIndex operand) const { return bytes_[operand]; }
  bool allows(OperationIndex operation, Place place) const { return allowed_[place][position(operation)]; }

  // Returns the cost of the steps that the runtime would form, assuming that nothing is interpreted. Returns
  // infinity if the runtime would reject one of the steps.
  double cost(const Placement& placement) const;

 private:
  double cost_of_step(const StageOutline& step, std::uint32_t number, bool is_whole_model) const;

  const Model& model_;
  std::span<const Candidate> candidates_;
  Readers readers_;
  IndexedVector<Place, DeviceCosts> costs_;
  IndexedVector<Place, std::vector<bool>> allowed_;
  IndexedVector<OperandIndex, double> bytes_;
  // Scratch space for cost(): the step of each operation, and the last step that used each operand.
  mutable IndexedVector<OperationIndex, std::uint32_t> step_of_;
  mutable IndexedVector<OperandIndex, std::uint32_t> held_by_;
};

// Returns true for a model input or the result of an operation, as opposed to a constant.
inline bool passes_between_steps(const Operand& operand) { return operand.lifetime <= Lifetime::kOutput; }

}  // namespace nnemu
