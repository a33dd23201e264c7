#include "emulator/world/program_judge.h"

#include <algorithm>

#include "cpu_ref/executor/overlap.h"
#include "emulator/values/departure.h"
#include "emulator/values/judge.h"
#include "runtime/execution/execution.h"

namespace nnemu {
namespace {

// Copies of an execution's arguments, and where each of them is.
struct Snapshot {
  std::vector<cpu::Tensor> tensors;
  std::vector<cpu::Binding> places;
};

// Nothing if one is in memory that only a mock can see.
std::optional<Snapshot> snapshot_all(const Execution& execution, Direction direction,
                                     const VirtualDevices& devices) {
  const Model& model = *execution.compilation().model();
  Snapshot all;
  for (const Value& value : direction == Direction::kInput ? execution.inputs() : execution.outputs()) {
    const OperandType& declared = model.operands[arguments_of(model, direction)[all.tensors.size()]].type;
    std::span<std::byte> bytes(value.data, value.length);
    if (value.memory && value.memory->buffer() != nullptr) {
      bytes = devices[value.memory->device()->index()]->buffer_bytes(value.memory->buffer()->token());
      if (bytes.size() != declared.with_dimensions(value.dimensions).bytes()) return std::nullopt;
    }
    all.tensors.push_back(snapshot(declared, value, bytes.data()));
    all.places.push_back({bytes.data(), bytes.size()});
  }
  return all;
}

}  // namespace

void ProgramJudge::judge(const Execution& execution, ExecutionEnded& ended) {
  const std::vector<Suspect> suspects = suspects_.take(ended.origin);
  ended.outcome = ended.status.ok() ? Outcome::kOk : Outcome::kFailed;
  if (!ended.status.ok() || scenario_.values == Values::kNever || !values_were_computed(suspects)) return;
  // Only a fallback copies in the middle of an execution.
  const bool copied_badly = execution.fell_back() && copies_may_be_corrupt(scenario_);
  ended.verified = suspects.empty() && !suspects_all_ && !copied_badly;
  if (ended.verified) return;

  const std::optional<Snapshot> inputs = snapshot_all(execution, Direction::kInput, devices_);
  std::optional<Snapshot> outputs = snapshot_all(execution, Direction::kOutput, devices_);
  const bool intact = inputs && outputs && !cpu::OverlapFinder().any(inputs->places, outputs->places);
  const auto reference = intact ? cpu::evaluate(execution.compilation().model(), inputs->tensors)
                                : op_failed("the values are out of reach, or were overwritten");
  if (!reference.ok()) {
    // Nothing can be compared, but a corrupted result is never called right.
    if (std::ranges::count(suspects, Suspect::Cause::kFault, &Suspect::cause) > 0)
      ended.outcome = Outcome::kWrong;
    return;
  }
  for (std::size_t index = 0; index < outputs->tensors.size(); ++index) {
    if (execution.outputs()[index].omitted) outputs->tensors[index] = (*reference)[index];
  }

  const Verdict verdict = nnemu::judge(outputs->tensors, *reference, Tolerance());
  ended.verified = true;
  ended.error = verdict.error;
  if (verdict.right) return;
  ended.outcome = Outcome::kWrong;
  if (suspects.empty()) return;
  if (int& sought = departures_[ended.origin.client]; sought < kDeparturesSought) {
    ++sought;
    events_.values_departed(
        find_departure(scenario_, {ended.origin, execution.compilation().plan(), inputs->tensors, suspects}));
  }
}

}  // namespace nnemu
