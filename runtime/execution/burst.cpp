#include "runtime/execution/burst.h"

namespace nnemu {

Burst::Burst(std::shared_ptr<const Compilation> compilation)
    : compilation_(std::move(compilation)), channels_(compilation_->plan().step_count) {
  for_each_stage(compilation_->plan().main, [&](const Block&, const Stage& stage) {
    if (const Step* step = std::get_if<Step>(&stage))
      channels_[step->number] = step->device->create_burst(*step->prepared);
  });
}

}  // namespace nnemu
