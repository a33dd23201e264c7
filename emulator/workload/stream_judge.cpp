#include "emulator/workload/stream_judge.h"

#include "emulator/values/departure.h"

namespace nnemu {

StreamJudge::StreamJudge(const Surroundings& surroundings, const StreamSpec& stream)
    : surroundings_(surroundings),
      stream_(stream),
      stamps_hold_(stream.memory == MemoryPlace::kHost || !copies_may_be_corrupt(surroundings.scenario)) {}

void StreamJudge::judge(Lane& lane, Stimulus& stimulus, std::span<const Suspect> suspects,
                        ExecutionEnded& ended) {
  if (surroundings_.scenario.values == Values::kNever || !values_were_computed(suspects)) return;
  if (ended.origin.execution == 1) {
    const std::vector<cpu::Tensor> outputs = lane.read_outputs();
    surroundings_.events.outputs_produced(
        {ended.origin.client, std::span(outputs).first(stream_.model->outputs.size())});
  }

  const std::span<const Value> outputs = lane.execution().outputs();
  Verdict verdict;
  if (const Verdict* known = stamps_hold_ ? stimulus.recall(outputs) : nullptr) {
    verdict = *known;
  } else if (const std::vector<cpu::Tensor>* reference = stimulus.reference()) {
    verdict = nnemu::judge(lane.read_outputs(), *reference, stream_.tolerance);
    stimulus.remember(outputs, verdict);
  } else if (suspects.empty()) {
    return;
  } else {
    // The reference fails on these inputs, and only altered values let this execution pass.
    verdict.right = false;
  }
  ended.verified = true;
  ended.error = verdict.error;
  if (verdict.right) return;

  ended.outcome = Outcome::kWrong;
  if (departures_ == kDeparturesSought) return;
  ++departures_;
  const WrongExecution wrong{ended.origin, lane.execution().compilation().plan(), stimulus.inputs(), suspects,
                             stream_.tolerance};
  surroundings_.events.values_departed(find_departure(surroundings_.scenario, wrong));
}

}  // namespace nnemu
