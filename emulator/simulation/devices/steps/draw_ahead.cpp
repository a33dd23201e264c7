#include "emulator/simulation/devices/steps/draw_ahead.h"

#include <algorithm>

namespace nnemu {

void DrawAhead::refill(const Distribution& distribution) {
  constexpr std::size_t kLargestBatch = 64;
  // A change of distribution wastes the rest of a batch, so batches grow only while it stays the same.
  const std::size_t count = &distribution == source_ ? std::min(2 * drawn_.size(), kLargestBatch) : 1;
  Random random = drawn_[used_ - 1].after;
  drawn_.resize(count, drawn_.front());
  for (Draw& draw : drawn_) {
    draw.duration = distribution.draw(random);
    draw.after = random;
  }
  source_ = &distribution;
  used_ = 0;
}

}  // namespace nnemu
