#include "runtime/partition/block_splitter.h"

#include <algorithm>

namespace nnemu {
namespace {

// Copies the chosen items. A large step's items are scattered in memory, so each item and then the list that
// it points to are prefetched.
template <class Index, class T>
void gather(const IndexedVector<Index, T>& from, const std::vector<Index>& chosen,
            IndexedVector<Index, T>& to, auto list_of) {
  constexpr std::size_t kAhead = 6;
  constexpr std::size_t kCacheLine = 64;
  to.reserve(chosen.size());
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    if (at + 2 * kAhead < chosen.size()) {
      const auto* far = reinterpret_cast<const char*>(&from[chosen[at + 2 * kAhead]]);
      for (std::size_t offset = 0; offset < sizeof(T); offset += kCacheLine) __builtin_prefetch(far + offset);
      __builtin_prefetch(list_of(from[chosen[at + kAhead]]));
    }
    to.push_back(from[chosen[at]]);
  }
}

}  // namespace

void add_outer_boundaries(Block& block) {
  for (const OperandIndex input : block.source->inputs) block.boundaries.add({input});
  for (const OperandIndex output : block.source->outputs) block.boundaries.add({output});
}

BlockSplitter::BlockSplitter(Block& block, const Readers& readers, std::span<const StageOutline> outlines,
                             bool relaxed)
    : block_(block),
      source_(*block.source),
      readers_(readers),
      relaxed_(relaxed),
      stage_of_(source_.operations.size()),
      boundary_of_(source_.operands.size(), kNoBoundary),
      copy_of_(source_.operands.size(), kNotCopied) {
  for (std::uint32_t stage = 0; stage < outlines.size(); ++stage) {
    for (const OperationIndex index : outlines[stage].operations) stage_of_[index] = stage;
  }
  lifetime_of_.reserve(source_.operands.size());
  for (const Operand& operand : source_.operands) lifetime_of_.push_back(operand.lifetime);
  add_outer_boundaries(block);
  for (const BoundaryIndex index : block.boundaries.indices())
    boundary_of_[block.boundaries[index].operand] = index;
}

BoundaryIndex BlockSplitter::boundary(OperandIndex operand) {
  if (boundary_of_[operand] == kNoBoundary) boundary_of_[operand] = block_.boundaries.add({operand});
  return boundary_of_[operand];
}

BoundaryIndex BlockSplitter::read_boundary(OperandIndex operand) {
  const BoundaryIndex index = boundary(operand);
  block_.boundaries[index].read_by_stage = true;
  return index;
}

OperandIndex BlockSplitter::number_copy(OperandIndex operand) {
  copied_.push_back(operand);
  return copy_of_[operand] = static_cast<OperandIndex>(copied_.size() - 1);
}

bool BlockSplitter::read_by_another_stage(OperandIndex operand, OperationIndex writer) const {
  return std::ranges::any_of(readers_.of(operand),
                             [&](OperationIndex reader) { return stage_of_[reader] != stage_of_[writer]; });
}

Step BlockSplitter::extract_step(std::vector<OperationIndex> operations) {
  const auto lifetime = [&](OperandIndex operand) { return lifetime_of_[operand]; };
  const auto model = std::make_shared<Model>();
  model->relaxed = relaxed_;
  model->extensions = source_.extensions;
  gather(source_.operations, operations, model->operations,
         [](const Operation& operation) { return operation.inputs.data(); });

  for (const OperationIndex copy : model->operations.indices()) {
    Operation& operation = model->operations[copy];
    const OperationIndex index = operations[position(copy)];
    for (OperandIndex& input : operation.inputs) {
      // An operand that is first seen as an input was not written by this step. Unless it is a constant, an
      // omitted operand or a model, it becomes an input of the step.
      if (copy_of_[input] == kNotCopied) {
        number_copy(input);
        if (lifetime(input) <= Lifetime::kOutput) inputs_.push_back(input);
      }
      input = copy_of_[input];
    }
    for (OperandIndex& output : operation.outputs) {
      if (lifetime(output) == Lifetime::kOutput || read_by_another_stage(output, index))
        outputs_.push_back(output);
      output = number_copy(output);
    }
  }
  gather(source_.operands, copied_, model->operands,
         [](const Operand& operand) { return operand.type.dimensions.data(); });

  // A step's inputs are the source model's inputs, then temporaries, then the source model's outputs. Each
  // group is in order of first use.
  const auto input_order = [&](OperandIndex operand) {
    const int group = lifetime(operand) == Lifetime::kInput       ? 0
                      : lifetime(operand) == Lifetime::kTemporary ? 1
                                                                  : 2;
    return std::pair(group, copy_of_[operand]);
  };
  // A step's outputs are the source model's outputs in the order they are produced, then temporaries in the
  // source model's order.
  const auto output_order = [&](OperandIndex operand) {
    return lifetime(operand) == Lifetime::kOutput ? std::pair(0, copy_of_[operand]) : std::pair(1, operand);
  };
  std::ranges::sort(inputs_, {}, input_order);
  std::ranges::sort(outputs_, {}, output_order);

  Step step{.model = model, .operations = std::move(operations)};
  step.inputs.reserve(inputs_.size());
  model->inputs.reserve(inputs_.size());
  for (const OperandIndex input : inputs_) {
    step.inputs.push_back(read_boundary(input));
    model->inputs.push_back(copy_of_[input]);
    model->operands[copy_of_[input]].lifetime = Lifetime::kInput;
  }
  for (const OperandIndex output : outputs_) {
    step.outputs.push_back(boundary(output));
    step.has_unknown_outputs |= !model->operands[copy_of_[output]].type.has_known_size();
    model->outputs.push_back(copy_of_[output]);
    model->operands[copy_of_[output]].lifetime = Lifetime::kOutput;
  }
  if (model->operations.size() > 1) NNEMU_ASSERT(sort_operations(*model).ok());

  for (const OperandIndex operand : copied_) copy_of_[operand] = kNotCopied;
  copied_.clear();
  inputs_.clear();
  outputs_.clear();
  return step;
}

Interpreted BlockSplitter::extract_interpreted(OperationIndex index) {
  const Operation& operation = source_.operations[index];
  Interpreted stage{.operation = index, .is_loop = operation.code == OperationCode::kWhile};
  for (const OperandIndex input : operation.inputs) {
    // The two model operands of the IF or WHILE become its blocks, and are not among the stage's inputs.
    if (const SharedModel& referenced = source_.operands[input].model;
        referenced && stage.blocks.size() < 2) {
      stage.blocks.push_back({.source = referenced});
    } else {
      stage.inputs.push_back(read_boundary(input));
    }
  }
  for (const OperandIndex output : operation.outputs) stage.outputs.push_back(boundary(output));
  return stage;
}

}  // namespace nnemu
