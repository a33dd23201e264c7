#pragma once

#include <cstdint>
#include <string_view>

#include "emulator/scenario/stream_spec.h"

namespace nnemu {

// Ends a workload that would spin for ever or fill the machine's memory, by throwing InputError at the stream
// that passes a limit. All streams count together, or many of them would multiply each limit. The loop's own
// limit is not enough, since an execution of a model that failed to compile never reaches the loop.
class WorkloadLimits {
 public:
  // Memory that counts for as long as this lives. The limits and the stream must outlive it.
  class Room {
   public:
    Room(WorkloadLimits& limits, const StreamSpec& stream) : limits_(limits), stream_(stream) {}
    Room(const Room&) = delete;
    Room& operator=(const Room&) = delete;
    ~Room() { limits_.bytes_ -= bytes_; }

    void add(std::uint64_t bytes);

   private:
    WorkloadLimits& limits_;
    const StreamSpec& stream_;
    std::uint64_t bytes_ = 0;
  };

  void count_attempt(const StreamSpec& stream, std::uint64_t unfinished, Time now) {
    if (spins(attempts_.count(now), unfinished, kMaxAttemptsInAnInstant))
      fail_standing_still(stream, "executions", attempts_);
  }
  void count_compilation(const StreamSpec& stream, Time now) {
    if (spins(compilations_.count(now), stream.count, kMaxCompilationsInAnInstant))
      fail_standing_still(stream, "compilations", compilations_);
  }

  void add_in_flight(const StreamSpec& stream);
  void remove_in_flight() { --in_flight_; }

  // An execution of its leader that the stream has not yet followed.
  void add_to_backlog(const StreamSpec& stream);
  void remove_from_backlog() { --backlog_; }

 private:
  static constexpr std::uint64_t kMaxAttemptsInAnInstant = 10'000'000;
  static constexpr std::uint64_t kMaxCompilationsInAnInstant = 1'000'000;

  struct Instant {
    Time time;
    std::uint64_t happenings = 0;

    std::uint64_t count(Time now) {
      if (now != time) *this = {now};
      return ++happenings;
    }
  };

  // To reach the limit can take half a minute, so a stream with enough work to get there is stopped sooner.
  static bool spins(std::uint64_t happenings, std::uint64_t work, std::uint64_t limit) {
    return happenings > limit / 10 && (happenings > limit || work > limit);
  }
  [[noreturn]] static void fail_standing_still(const StreamSpec& stream, std::string_view what,
                                               const Instant& instant);

  Instant attempts_;
  Instant compilations_;
  std::uint64_t in_flight_ = 0;
  std::uint64_t backlog_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace nnemu
