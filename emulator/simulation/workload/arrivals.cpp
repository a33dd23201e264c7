#include "emulator/simulation/workload/arrivals.h"

#include <cmath>

#include "emulator/simulation/loop/loop.h"

namespace nnemu {

Arrivals::Arrivals(const StreamSpec& stream, std::uint64_t seed)
    : stream_(stream),
      random_(seed, "arrivals", stream.name),
      are_timed_(stream.every || stream.arrivals),
      ends_by_time_(stream.duration && !(stream.every && stream.every->is_fixed())) {
  if (stream.arrivals && !stream.arrivals->empty()) next_ = stream.arrivals->front();
}

void Arrivals::advance() {
  if (stream_.arrivals) {
    next_ = (*stream_.arrivals)[taken_];
  } else if (stream_.rate) {
    // Each time is computed from the start, because the rounding of a period such as 1/30 s would add up.
    next_ = Duration(std::llround(static_cast<double>(taken_) * 1e9 / *stream_.rate));
  } else {
    const Duration gap = checked_duration(stream_.every->draw(random_), "a pause of", stream_);
    next_ = saturating_add(Time(next_), gap).time_since_epoch();
  }
}

std::uint64_t Arrivals::total() const {
  if (!ends_by_time_) return stream_.count;
  Arrivals rest = *this;
  while (are_timed_ && rest.has_next(start_)) rest.take();
  return rest.taken_;
}

}  // namespace nnemu
