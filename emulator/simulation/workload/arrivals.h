#pragma once

#include <cstdint>

#include "emulator/base/random.h"
#include "emulator/scenario/stream_spec.h"

namespace nnemu {

// The times at which the requests of one stream arrive. Only the next one is known at any moment, so a stream
// that falls behind stores no backlog.
class Arrivals {
 public:
  Arrivals(const StreamSpec& stream, std::uint64_t seed);

  // Sets the time of the first request, or of offset 0 in a list of arrivals.
  void start(Time now) { start_ = now; }
  // Moves all remaining requests, and the end of the stream's `duration`, this much later.
  void postpone(Duration delay) { start_ = saturating_add(start_, delay); }

  // Returns false if a request arrives whenever the stream has room for one.
  bool are_timed() const { return are_timed_; }
  // Returns true if a request is left.
  bool has_next(Time now) const {
    return taken_ < stream_.count &&
           (!ends_by_time_ || (are_timed_ ? next_ : now - start_) < *stream_.duration);
  }
  Time next() const { return saturating_add(start_, next_); }
  // Returns the time of the next request, and moves on to the one after it.
  Time take() {
    const Time time = next();
    if (++taken_ < stream_.count && are_timed_) advance();
    return time;
  }

  // Returns the number of requests that have been taken or are certain to arrive.
  std::uint64_t total() const;

 private:
  void advance();

  const StreamSpec& stream_;
  Random random_;
  bool are_timed_;
  bool ends_by_time_;  // True if the stream has a `duration` that its `count` does not already express.
  Time start_;
  Duration next_{};  // The next request arrives this long after `start_`.
  std::uint64_t taken_ = 0;
};

}  // namespace nnemu
