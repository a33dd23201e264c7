#include "emulator/values/program_judge.h"

#include <algorithm>

#include "emulator/values/departure.h"
#include "emulator/values/judge.h"
#include "runtime/execution/execution.h"

namespace nnemu {
namespace {

// Nothing if a driver owns one of them.
std::optional<std::vector<cpu::Tensor>> snapshot_all(const Model& model, Direction direction,
                                                     std::span<const Value> values) {
  std::vector<cpu::Tensor> tensors;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index].data == nullptr && !values[index].omitted) return std::nullopt;
    tensors.push_back(snapshot(model.operands[arguments_of(model, direction)[index]].type, values[index],
                               values[index].data));
  }
  return tensors;
}

}  // namespace

void ProgramJudge::judge(const Execution& execution, ExecutionEnded& ended) {
  const std::vector<Suspect> suspects = suspects_.take(ended.origin);
  ended.outcome = ended.status.ok() ? Outcome::kOk : Outcome::kFailed;
  if (!ended.status.ok() || scenario_.values == Values::kNever || !values_were_computed(suspects)) return;
  ended.verified = suspects.empty() && !suspects_all_;
  if (ended.verified) return;

  const SharedModel& model = execution.compilation().model();
  const auto inputs = snapshot_all(*model, Direction::kInput, execution.inputs());
  auto outputs = snapshot_all(*model, Direction::kOutput, execution.outputs());
  const auto reference =
      inputs && outputs ? cpu::evaluate(model, *inputs) : op_failed("a driver owns the values");
  if (!reference.ok()) {
    // Nothing can be compared, but a corrupted result is never called right.
    if (std::ranges::count(suspects, Suspect::Cause::kFault, &Suspect::cause) > 0)
      ended.outcome = Outcome::kWrong;
    return;
  }
  for (std::size_t index = 0; index < outputs->size(); ++index) {
    if (execution.outputs()[index].omitted) (*outputs)[index] = (*reference)[index];
  }

  const Verdict verdict = nnemu::judge(*outputs, *reference, Tolerance());
  ended.verified = true;
  ended.error = verdict.error;
  if (verdict.right) return;
  ended.outcome = Outcome::kWrong;
  if (suspects.empty()) return;
  if (int& sought = departures_[ended.origin.client]; sought < kDeparturesSought) {
    ++sought;
    events_.values_departed(
        find_departure(scenario_, {ended.origin, execution.compilation().plan(), *inputs, suspects}));
  }
}

}  // namespace nnemu
