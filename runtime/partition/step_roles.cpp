#include "runtime/partition/step_roles.h"

namespace nnemu {
namespace {

// Maps each input and output of a block to the role list of the main model's argument that shares its buffer.
// An entry is null if there is no such argument.
using RoleLists = IndexedVector<BoundaryIndex, std::vector<StepRole>*>;

std::vector<StepRole>* list_for(const RoleLists& lists, BoundaryIndex boundary) {
  return lists.has(boundary) ? lists[boundary] : nullptr;
}

void add_roles(const Step& step, Direction direction, const RoleLists& lists) {
  const std::vector<BoundaryIndex>& arguments = direction == Direction::kInput ? step.inputs : step.outputs;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (auto* roles = list_for(lists, arguments[index])) roles->push_back({&step, direction, index});
  }
}

// Returns the role lists for the inputs and outputs of the stage's blocks. The condition of an IF and the
// results of a WHILE are left out, because the runtime itself reads or writes them.
RoleLists lists_inside(const Interpreted& stage, const RoleLists& outside) {
  RoleLists inside;
  for (const BoundaryIndex input : std::span(stage.inputs).subspan(stage.is_loop ? 0 : 1))
    inside.add(list_for(outside, input));
  if (stage.is_loop) return inside;
  for (const BoundaryIndex output : stage.outputs) inside.add(list_for(outside, output));
  return inside;
}

void collect_roles(const Block& block, const RoleLists& lists) {
  for (const Stage& stage : block.stages) {
    if (const Step* step = std::get_if<Step>(&stage)) {
      add_roles(*step, Direction::kInput, lists);
      add_roles(*step, Direction::kOutput, lists);
    } else {
      const auto& interpreted = std::get<Interpreted>(stage);
      const RoleLists inside = lists_inside(interpreted, lists);
      for (const Block& inner : interpreted.blocks) collect_roles(inner, inside);
    }
  }
}

}  // namespace

StepRoles::StepRoles(const Plan& plan)
    : input_count_(plan.main.source->inputs.size()), roles_(input_count_ + plan.main.source->outputs.size()) {
  RoleLists lists;
  for (std::vector<StepRole>& roles : roles_) lists.add(&roles);
  collect_roles(plan.main, lists);
}

}  // namespace nnemu
