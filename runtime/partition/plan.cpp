#include "runtime/partition/plan.h"

namespace nnemu {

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

}  // namespace nnemu
