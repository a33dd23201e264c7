#include "runtime/partition/partitioner.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runtime/device/connection.h"
#include "runtime/partition/block_splitter.h"
#include "runtime/partition/fastest.h"

namespace nnemu {
namespace {

// Each use of a referenced model is partitioned separately, so nested control flow can multiply a plan's
// size.
constexpr std::uint32_t kMaxBlocks = 20'000;

// Moves each auxiliary operation to an operation that feeds it or, if there is none, to one that it feeds.
void attach_auxiliary_operations(const Model& model, Placement& placement) {
  if (std::ranges::none_of(model.operations, &Operation::is_auxiliary)) return;
  IndexedVector<OperandIndex, std::optional<Place>> neighbours(model.operands.size());
  const auto follow = [&](OperationIndex index, const auto& from, const auto& to) {
    bool is_placed = !model.operations[index].is_auxiliary;
    for (const OperandIndex operand : from) {
      if (is_placed || !neighbours[operand]) continue;
      placement[index] = *neighbours[operand];
      is_placed = true;
    }
    for (const OperandIndex operand : to) {
      if (is_placed) neighbours[operand] = placement[index];
    }
    return is_placed;
  };
  std::vector<OperationIndex> unplaced;
  for (const OperationIndex index : model.operations.indices()) {
    if (!follow(index, model.operations[index].inputs, model.operations[index].outputs))
      unplaced.push_back(index);
  }
  // Readers come later, so this pass goes backwards. It moves only those that the first pass could not.
  std::ranges::fill(neighbours, std::nullopt);
  for (std::size_t at = model.operations.size(); at-- > 0;) {
    const auto index = static_cast<OperationIndex>(at);
    const Operation& operation = model.operations[index];
    if (std::ranges::binary_search(unplaced, index))
      follow(index, operation.outputs, std::span<const OperandIndex>());
    for (const OperandIndex input : operation.inputs) neighbours[input] = placement[index];
  }
}

Result<Placement> place_among(const Model& model, std::span<const Candidate> candidates,
                              const PartitionRequest& request) {
  const CostModel* costs = request.cost_model;
  Result<Placement> placement = costs != nullptr
                                    ? place_by_cost(model, candidates, request.preference, *costs)
                                    : place_by_reported_performance(model, candidates, request.preference);
  if (placement.ok()) attach_auxiliary_operations(model, *placement);
  return placement;
}

// Returns the failure of a driver that would have taken an operation which is now on the CPU. A driver that
// would have taken none, or whose work went to another accelerator, caused no fallback.
Status find_fallback_cause(const Model& model, std::vector<Candidate> candidates, const Placement& placement,
                           std::span<const DriverFailure> failures, const PartitionRequest& request) {
  if (!request.expected_answer) return {};
  for (const DriverFailure& failed : failures) {
    Candidate expected = request.expected_answer(failed.device, model);
    const auto listed = std::ranges::find(candidates, failed.device, &Candidate::device);
    (listed == candidates.end() ? candidates.emplace_back() : *listed) = std::move(expected);
  }
  const Result<Placement> intended = place_among(model, candidates, request);
  if (!intended.ok()) return {};
  for (const OperationIndex index : placement.indices()) {
    if (!candidates[position(placement[index])].is_cpu) continue;
    const Candidate& wanted = candidates[position((*intended)[index])];
    const auto failed = std::ranges::find(failures, wanted.device, &DriverFailure::device);
    if (failed != failures.end()) return failed->cause;
  }
  return {};
}

// Asks each device what it supports, places the model's operations, and records the decision under the
// block's number.
Task<Result<Placement>> place(SharedModel model, std::uint32_t block, const PartitionRequest& request) {
  std::vector<Candidate> candidates;
  std::vector<DriverFailure> failures(request.unconnected.begin(), request.unconnected.end());
  const Origin origin{request.client};
  for (Connection* device : request.devices) {
    Result<std::vector<bool>> answer = co_await device->supported_operations(model, origin);
    if (!answer.ok()) failures.push_back({device->index(), answer.status()});
    candidates.push_back({device->index(), &device->properties().performance, device->level(),
                          device->is_cpu(),
                          answer.ok() ? std::move(*answer) : std::vector<bool>(model->operations.size())});
  }

  Result<Placement> placement = place_among(*model, candidates, request);
  PartitionRecord& record = request.record;
  if (placement.ok()) {
    if (!failures.empty() && record.fallback_cause.ok())
      record.fallback_cause = find_fallback_cause(*model, candidates, *placement, failures, request);
    interpret_control_flow(*model, candidates, *placement);
  }
  if (block >= record.decisions.size()) record.decisions.resize(block + 1);
  record.decisions[block] = {std::move(candidates), std::move(failures), request.preference,
                             request.cost_model != nullptr};
  co_return placement;
}

Task<Status> form_stages(Plan& plan, Block& block, const Placement& placement,
                         const PartitionRequest& request);

// Partitions the two models of an interpreted IF or WHILE.
Task<Status> expand(Plan& plan, Interpreted& stage, const PartitionRequest& request) {
  if (plan.block_count > kMaxBlocks)
    co_return op_failed("its control flow expands to more than {} models", kMaxBlocks);
  for (Block& inner : stage.blocks) inner.number = plan.block_count++;
  for (Block& inner : stage.blocks) {
    const Result<Placement> placement = co_await place(inner.source, inner.number, request);
    if (!placement.ok()) co_return placement.status();
    Status formed = co_await form_stages(plan, inner, *placement, request);
    if (!formed.ok()) co_return formed;
  }
  co_return Status();
}

Task<Status> form_stages(Plan& plan, Block& block, const Placement& placement,
                         const PartitionRequest& request) {
  const Readers readers(*block.source);
  std::vector<StageOutline> outlines = order_stages(*block.source, readers, placement);
  BlockSplitter splitter(block, readers, outlines, plan.main.source->relaxed);
  block.stages.reserve(outlines.size());
  for (StageOutline& outline : outlines) {
    if (outline.place == Place::kInterpreter) {
      Interpreted stage = splitter.extract_interpreted(outline.operations.front());
      Status expanded = co_await expand(plan, stage, request);
      if (!expanded.ok()) co_return expanded;
      block.stages.emplace_back(std::move(stage));
    } else {
      Step step = splitter.extract_step(std::move(outline.operations));
      step.device = request.devices[position(outline.place)];
      step.number = plan.step_count++;
      block.stages.emplace_back(std::move(step));
    }
  }
  for (const BoundaryIndex index : block.boundaries.indices()) {
    const Operand& operand = block.operand(index);
    plan.has_dynamic_temporaries |= is_dynamic_temporary(operand);
    plan.rereads_unknown_outputs |= operand.lifetime == Lifetime::kOutput &&
                                    block.boundaries[index].read_by_stage && !operand.type.has_known_size();
  }
  co_return Status();
}

}  // namespace

Task<Result<std::shared_ptr<Plan>>> partition(SharedModel model, PartitionRequest request) {
  const Result<Placement> placement = co_await place(model, 0, request);
  if (!placement.ok()) co_return placement.status();

  const Place first = placement->front();
  if (first != Place::kInterpreter && std::ranges::count(*placement, first) == std::ssize(*placement)) {
    co_return whole_model_on(*request.devices[position(first)], model);
  }
  auto plan = std::make_shared<Plan>();
  plan->main.source = model;
  const Status formed = co_await form_stages(*plan, plan->main, *placement, request);
  if (!formed.ok()) co_return formed;
  co_return plan;
}

Step whole_model_step(Connection& device, SharedModel model) {
  Step step{.device = &device, .model = std::move(model)};
  const std::size_t inputs = step.model->inputs.size();
  for (std::size_t index = 0; index < inputs + step.model->outputs.size(); ++index) {
    (index < inputs ? step.inputs : step.outputs).push_back(static_cast<BoundaryIndex>(index));
  }
  return step;
}

std::shared_ptr<Plan> whole_model_on(Connection& device, SharedModel model) {
  Step step = whole_model_step(device, model);
  for (const OperationIndex index : model->operations.indices()) step.operations.push_back(index);

  auto plan = std::make_shared<Plan>();
  plan->single_device = true;
  plan->step_count = 1;
  plan->main.source = std::move(model);
  add_outer_boundaries(plan->main);
  plan->main.stages.emplace_back(std::move(step));
  return plan;
}

}  // namespace nnemu
