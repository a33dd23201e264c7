#pragma once

#include <cstdint>
#include <string_view>

#include "emulator/scenario/stream_spec.h"

namespace nnemu {

// Stops a workload that would loop for ever or fill the machine's memory, by throwing an InputError that
// names the stream that exceeded a limit. The limits apply to all streams together, since otherwise many
// streams would multiply them. The loop's own limit is not enough, because executions of a model that failed
// to compile never reach the loop.
class WorkloadLimits {
 public:
  // Counts memory against the limit until it is destroyed. `limits` and `stream` must outlive it.
  class MemoryReservation {
   public:
    MemoryReservation(WorkloadLimits& limits, const StreamSpec& stream) : limits_(limits), stream_(stream) {}
    MemoryReservation(const MemoryReservation&) = delete;
    MemoryReservation& operator=(const MemoryReservation&) = delete;
    ~MemoryReservation() { limits_.bytes_ -= bytes_; }

    void add(std::uint64_t bytes);

   private:
    WorkloadLimits& limits_;
    const StreamSpec& stream_;
    std::uint64_t bytes_ = 0;
  };

  void count_attempt(const StreamSpec& stream, std::uint64_t unfinished, Time now) {
    if (is_runaway(attempts_.count(now), unfinished, kMaxAttemptsInAnInstant))
      fail_no_time_passes(stream, "executions", attempts_);
  }
  void count_compilation(const StreamSpec& stream, Time now) {
    if (is_runaway(compilations_.count(now), stream.count, kMaxCompilationsInAnInstant))
      fail_no_time_passes(stream, "compilations", compilations_);
  }

  void add_in_flight(const StreamSpec& stream);
  void remove_in_flight() { --in_flight_; }

  // Counts a request that an earlier stream or stage has passed on, and that this one has not taken yet.
  void add_to_backlog(const StreamSpec& stream);
  void remove_from_backlog() { --backlog_; }

 private:
  static constexpr std::uint64_t kMaxAttemptsInAnInstant = 10'000'000;
  static constexpr std::uint64_t kMaxCompilationsInAnInstant = 1'000'000;

  // Counts the events that have happened since the clock last advanced.
  struct Instant {
    Time time;
    std::uint64_t events = 0;

    std::uint64_t count(Time now) {
      if (now != time) *this = {now};
      return ++events;
    }
  };

  // Reaching the limit can take half a minute, so a stream is stopped at a tenth of the limit if `work`, its
  // number of executions, is above the limit.
  static bool is_runaway(std::uint64_t events, std::uint64_t work, std::uint64_t limit) {
    return events > limit / 10 && (events > limit || work > limit);
  }
  [[noreturn]] static void fail_no_time_passes(const StreamSpec& stream, std::string_view what,
                                               const Instant& instant);

  Instant attempts_;
  Instant compilations_;
  std::uint64_t in_flight_ = 0;
  std::uint64_t backlog_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace nnemu
