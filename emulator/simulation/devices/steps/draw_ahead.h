#pragma once

#include <cstddef>
#include <vector>

#include "emulator/base/distribution.h"

namespace nnemu {

// Draws durations in batches, because the processor can then work on several at once. The results are those
// that drawing on demand would give.
class DrawAhead {
 public:
  explicit DrawAhead(Random random) : drawn_{{{}, random}} {}

  // Every distribution that is passed must outlive this object.
  Duration draw(const Distribution& distribution) {
    if (&distribution != source_ || used_ == drawn_.size()) refill(distribution);
    return drawn_[used_++].duration;
  }

 private:
  struct Draw {
    Duration duration;
    Random after;
  };

  void refill(const Distribution& distribution);

  const Distribution* source_ = nullptr;
  // The generator of the last used entry is where the next batch starts.
  std::vector<Draw> drawn_;
  std::size_t used_ = 1;
};

}  // namespace nnemu
