#include "runtime/partition/plan.h"

namespace nnemu {
namespace {

BoundaryIndex boundary_of(const Block& block, Direction direction, std::size_t index) {
  return static_cast<BoundaryIndex>(direction == Direction::kInput ? index
                                                                   : block.source->inputs.size() + index);
}

void collect_roles(const Block& block, BoundaryIndex boundary, std::vector<StepRole>& roles);

void collect_roles(const Interpreted& stage, Direction direction, std::size_t index,
                   std::vector<StepRole>& roles) {
  // The runtime itself reads the condition of an IF and writes the results of a WHILE.
  if (direction == Direction::kOutput && stage.is_loop) return;
  if (direction == Direction::kInput && !stage.is_loop && index-- == 0) return;
  for (const Block& inner : stage.blocks) collect_roles(inner, boundary_of(inner, direction, index), roles);
}

void collect_roles(const Block& block, BoundaryIndex boundary, std::vector<StepRole>& roles) {
  for (const Stage& stage : block.stages) {
    for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
      const auto& arguments = std::visit(
          [&](const auto& either) -> const auto& {
            return direction == Direction::kInput ? either.inputs : either.outputs;
          },
          stage);
      for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index] != boundary) continue;
        if (const Step* step = std::get_if<Step>(&stage)) {
          roles.push_back({step, direction, index});
        } else {
          collect_roles(std::get<Interpreted>(stage), direction, index, roles);
        }
      }
    }
  }
}

}  // namespace

Names<CacheOutcome> names_of(CacheOutcome) {
  using enum CacheOutcome;
  static constexpr Named<CacheOutcome> kNames[] = {
      {kOff, "off"}, {kUnsupported, "unsupported"}, {kMiss, "miss"}, {kHit, "hit"}};
  return kNames;
}

void for_each_stage(const Block& block, const std::function<void(const Block&, const Stage&)>& visit) {
  for (const Stage& stage : block.stages) {
    visit(block, stage);
    if (const auto* interpreted = std::get_if<Interpreted>(&stage)) {
      for (const Block& inner : interpreted->blocks) for_each_stage(inner, visit);
    }
  }
}

std::vector<StepRole> step_roles(const Plan& plan, Direction direction, std::size_t index) {
  std::vector<StepRole> roles;
  collect_roles(plan.main, boundary_of(plan.main, direction, index), roles);
  return roles;
}

}  // namespace nnemu
