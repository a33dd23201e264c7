#include "emulator/simulation/values/judge.h"

#include <algorithm>
#include <iterator>

#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

// The first mismatch is located for at most this many wrong executions of each client, because each search
// replays the model.
constexpr int kMismatchesExplained = 3;

Verdict compare_with_reference(const ExecutionValues& values, const Tolerance& tolerance) {
  InputSet& inputs = *values.inputs;
  const auto compare = [&] { return compare_outputs(values.read_outputs(), *inputs.reference(), tolerance); };
  std::vector<ContentHash> outputs;
  for (const Value& output : values.hashed_outputs) {
    if (output.hash == ContentHash::kUnknown) return compare();
    outputs.insert(outputs.end(), {output.hash, hash_of(std::as_bytes(std::span(output.dimensions)))});
  }
  return outputs.empty() ? compare()
                         : *inputs.shared_verdict(Compared::kOutputs, outputs, tolerance, compare);
}

}  // namespace

Judge::Judge(const WorldContext& world_context) : world_context_(world_context) {
  if (!world_context.hosts_program) clients_ = clients_of(world_context.scenario);
}

void Judge::judge(const ExecutionValues& values, ExecutionEnded& ended) {
  InputSet* const inputs = values.inputs;
  ended.verified = inputs != nullptr && inputs->has_usable_reference();
  ended.no_reference = !ended.verified;
  // A reference that exists but is not usable is still compared, because a mismatch with it shows a wrong
  // result even though a match proves nothing.
  if (inputs == nullptr || inputs->reference() == nullptr) {
    // Nothing can be compared, but a result that a fault corrupted is never called right.
    if (has_taint(values.taints, ValueTaint::Cause::kFault)) ended.outcome = Outcome::kWrong;
    return;
  }

  Verdict verdict;
  if (const Verdict* known = inputs->recall(values.hashed_outputs)) {
    verdict = *known;
  } else {
    verdict = compare_with_reference(values, tolerance_of(ended.origin.client));
    inputs->remember(values.hashed_outputs, verdict);
  }
  ended.error = verdict.error;
  if (!verdict.right) report_wrong(values.plan, values.taints, *inputs, ended);
}

void Judge::accept_untainted(bool outputs_are_usable, ExecutionEnded& ended) {
  ended.verified = outputs_are_usable;
  ended.no_reference = !outputs_are_usable;
}

std::vector<InputSet*> Judge::judge_more_inputs(const ExecutionValues& values,
                                                std::span<InputSet* const> inputs, ExecutionEnded& ended) {
  // Faults fire on real executions only.
  std::vector<ValueTaint> taints;
  std::ranges::copy_if(values.taints, std::back_inserter(taints), [](const ValueTaint& taint) {
    return taint.cause == ValueTaint::Cause::kNumerics || taint.cause == ValueTaint::Cause::kStaleCache;
  });
  const std::vector<std::optional<Verdict>> verdicts =
      values.plan.judge_replays(world_context_.scenario, taints, inputs, tolerance_of(ended.origin.client),
                                world_context_.result_cache);
  std::vector<InputSet*> verified;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!verdicts[at]) continue;
    InputSet* const each = inputs[at];
    if (each->has_usable_reference()) verified.push_back(each);
    const Verdict& verdict = *verdicts[at];
    ended.error = std::max(ended.error, verdict.error);
    if (!verdict.right && ended.outcome != Outcome::kWrong) report_wrong(values.plan, taints, *each, ended);
  }
  return verified;
}

bool Judge::judge_copy(const Origin& origin, DeviceIndex device, const std::string& tensor,
                       const cpu::Tensor& copy, const cpu::Tensor& reference) {
  const Difference difference = compare(copy, reference, tolerance_of(origin.client));
  if (difference.right) return true;
  world_context_.events.send(ValuesMismatched{.origin = origin,
                                              .tensor = tensor,
                                              .operation = "a copy",
                                              .device = device,
                                              .detail = "a copy out of device memory changed the values",
                                              .revises_outcome = true,
                                              .error = difference.error});
  return false;
}

Tolerance Judge::tolerance_of(ClientIndex client) const {
  if (position(client) < clients_.size()) return clients_[position(client)].spec->tolerance;
  const StreamSpec* stream = world_context_.scenario.stream_for(client);
  return stream != nullptr ? stream->tolerance : Tolerance();
}

void Judge::report_wrong(const ExecutedPlan& plan, std::span<const ValueTaint> taints, const InputSet& inputs,
                         ExecutionEnded& ended) {
  ended.outcome = Outcome::kWrong;
  if (!world_context_.events.has_readers<ValuesMismatched>()) return;
  int& explained = mismatches_explained_[ended.origin.client];
  if (explained == kMismatchesExplained) return;
  ++explained;
  ValuesMismatched mismatch = plan.find_first_mismatch(world_context_.scenario, ended.origin, inputs.inputs(),
                                                       taints, tolerance_of(ended.origin.client));
  if (!inputs.name().empty()) mismatch.detail += ". The input was " + inputs.name();
  world_context_.events.send(mismatch);
}

}  // namespace nnemu
