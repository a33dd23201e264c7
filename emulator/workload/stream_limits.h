#pragma once

#include <cstdint>
#include <string_view>

#include "emulator/scenario/stream_spec.h"

namespace nnemu {

// Ends a stream that would spin for ever or fill the machine's memory, by throwing InputError. The loop's own
// limit is not enough, since an execution of a model that failed to compile never reaches the loop.
class StreamLimits {
 public:
  explicit StreamLimits(const StreamSpec& stream);

  void count_attempt(Time now) {
    if (attempts_.count(now) > kMostAttemptsInAnInstant) fail_standing_still("executions", attempts_);
  }
  void count_compilation(Time now) {
    if (compilations_.count(now) > kMostCompilationsInAnInstant)
      fail_standing_still("compilations", compilations_);
  }

  // Each execution in flight has outputs of its own.
  void check_in_flight(std::uint64_t executions) const;
  // For executions of its leader that it has not yet followed.
  void check_backlog(std::size_t executions) const;

 private:
  static constexpr std::uint64_t kMostAttemptsInAnInstant = 10'000'000;
  static constexpr std::uint64_t kMostCompilationsInAnInstant = 1'000'000;

  struct Instant {
    Time time;
    std::uint64_t happenings = 0;

    std::uint64_t count(Time now) {
      if (now != time) *this = {now};
      return ++happenings;
    }
  };

  [[noreturn]] void fail_standing_still(std::string_view what, const Instant& instant) const;

  const StreamSpec& stream_;
  std::uint64_t output_bytes_ = 0;
  Instant attempts_;
  Instant compilations_;
};

}  // namespace nnemu
