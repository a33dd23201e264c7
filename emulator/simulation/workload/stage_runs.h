#pragma once

#include <boost/random/uniform_int_distribution.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

#include "emulator/base/random.h"
#include "emulator/scenario/stream_spec.h"

namespace nnemu {

// Decides how many times a stage runs on each frame. It draws the same random numbers for every frame, even
// one that it skips, so stages whose counts have the same seed agree.
class StageRuns {
 public:
  StageRuns(const StreamSpec& stage, const std::string& pipeline, std::uint64_t seed)
      : spec_(*stage.stage),
        counts_(seed, "repeat",
                pipeline + '/' + (spec_.repeat.same_as.empty() ? stage.name : spec_.repeat.same_as)),
        chances_(seed, "probability", pipeline + '/' + stage.name) {}

  // Returns the number of runs on the next frame, which may be 0.
  std::uint32_t next() {
    const bool is_due = frames_++ % spec_.every_nth == 0;
    const bool is_picked = spec_.probability == 1 || chances_.chance(spec_.probability);
    const std::uint32_t count = draw_count();
    return is_due && is_picked ? count : 0;
  }

 private:
  std::uint32_t draw_count() {
    const Repeat& repeat = spec_.repeat;
    if (!repeat.samples.empty())
      return repeat.samples[boost::random::uniform_int_distribution<std::size_t>(
          0, repeat.samples.size() - 1)(counts_)];
    if (repeat.min == repeat.max) return repeat.min;
    return boost::random::uniform_int_distribution<std::uint32_t>(repeat.min, repeat.max)(counts_);
  }

  const StageSpec& spec_;
  Random counts_;
  Random chances_;
  std::uint64_t frames_ = 0;
};

}  // namespace nnemu
