#include "emulator/simulation/values/plan_replay.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "emulator/simulation/devices/values/content_hash.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

constexpr int kMaxReplayedIterations = 1'000'000;

bool is_true(const cpu::Tensor& condition) { return condition.bytes.at(0) != std::byte{0}; }

}  // namespace

void PlanReplay::add_to_key(ResultCache& result_cache, std::vector<ContentHash>& key) const {
  for_each_stage(plan_.main, [&](const Block&, const Stage& stage) {
    const Step* step = std::get_if<Step>(&stage);
    if (step == nullptr) return;
    const SharedModel& model = model_of(*step);
    key.insert(key.end(),
               {hash_of(std::as_bytes(std::span(step->operations))), result_cache.fingerprint_of(model),
                hash_of(numerics_of(*step).for_model(model->relaxed))});
  });
}

const SharedModel& PlanReplay::model_of(const Step& step) const {
  const auto stale = std::ranges::find_if(taints_, [&](const ValueTaint& taint) {
    return taint.cause == ValueTaint::Cause::kStaleCache && taint.step == step.model.get();
  });
  return stale == taints_.end() ? step.model : stale->cached_model;
}

const cpu::Numerics& PlanReplay::numerics_of(const Step& step) const {
  return scenario_.device(step.device->index()).numerics;
}

Result<PlanReplay::Tensors> PlanReplay::run(const Block& block, Tensors inputs) const {
  // A block's boundary tensors are ordered as inputs, then outputs, then all others.
  const auto first_output = static_cast<std::ptrdiff_t>(inputs.size());
  Tensors values = std::move(inputs);
  values.resize(block.boundaries.size());
  for (const BoundaryIndex index : block.boundaries.indices()) {
    const Operand& operand = block.operand(index);
    if (operand.value)
      values[position(index)] = {operand.type,
                                 {operand.value->bytes().begin(), operand.value->bytes().end()}};
  }
  const auto run_stage = [&](const auto& stage) -> Status {
    Tensors arguments;
    for (const BoundaryIndex input : stage.inputs) arguments.push_back(values[position(input)]);
    NNEMU_TRY_VALUE(results, run(stage, std::move(arguments)));
    for (std::size_t at = 0; at < stage.outputs.size(); ++at)
      values[position(stage.outputs[at])] = std::move(results[at]);
    return {};
  };
  for (const Stage& stage : block.stages) NNEMU_TRY(std::visit(run_stage, stage));
  values.erase(values.begin(), values.begin() + first_output);
  values.resize(block.source->outputs.size());
  return values;
}

Result<PlanReplay::Tensors> PlanReplay::run(const Step& step, const Tensors& inputs) const {
  return cpu::evaluate(model_of(step), inputs, numerics_of(step));
}

Result<PlanReplay::Tensors> PlanReplay::run(const Interpreted& stage, Tensors inputs) const {
  if (!stage.is_loop) {
    // The first input of an IF is its condition, and its blocks are the "then" and "else" branches.
    const Block& branch = stage.blocks[is_true(inputs.front()) ? 0 : 1];
    inputs.erase(inputs.begin());
    return run(branch, std::move(inputs));
  }
  // The blocks of a WHILE are its condition and its body. The body's results replace the leading inputs, and
  // the other inputs stay the same.
  for (int iteration = 0; iteration < kMaxReplayedIterations; ++iteration) {
    NNEMU_TRY_VALUE(condition, run(stage.blocks[0], inputs));
    if (!is_true(condition.front())) return inputs;
    NNEMU_TRY_VALUE(results, run(stage.blocks[1], inputs));
    std::ranges::move(results, inputs.begin());
  }
  return op_failed("the loop does not end");
}

}  // namespace nnemu
