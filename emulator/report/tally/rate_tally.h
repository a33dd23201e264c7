#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/report/report.h"

namespace nnemu {

// Measures the rate at which a stream delivers results, both overall and over time.
class RateTally {
 public:
  RateTally() = default;
  explicit RateTally(const StreamSpec& stream);

  // Adds an execution that has ended. Executions must be added in the order in which they ended.
  void add(Time arrived, Time ended, bool has_result) {
    if (!start_) start_ = arrived;
    last_end_ = ended;
    if (!has_result) return;
    if (ended >= second_ends_) start_second(ended);
    ++in_second_;
    last_result_ = ended;
  }
  void add_dropped(Time arrived, Time dropped);

  // Returns the time over which a stream with this many executions is measured. It starts at the first
  // arrival, and lasts until arrivals have stopped and every execution has ended.
  Duration span(std::uint64_t executions) const;
  Time end(std::uint64_t executions) const {
    return saturating_add(start_.value_or(Time()), span(executions));
  }
  // Fills in `fps`, `min_fps` and `frame_rate`, using the report's counts.
  void write_to(StreamReport& report) const;

 private:
  struct Counts {
    std::uint64_t results = 0;
    std::uint64_t dropped = 0;
  };

  Duration arrival_window(std::uint64_t executions) const;
  std::optional<double> overall_rate(const StreamReport& report) const;
  void start_second(Time time);
  Counts& period_at(Time time);

  std::optional<double> interval_ns_;  // The time between requests, if that is fixed.
  std::optional<Duration> duration_;   // How long requests arrive, if their times are random.
  std::optional<Time> start_;
  std::optional<Time> first_result_;
  Time last_result_;
  Time last_end_;

  // Results are counted by the second, and each second is added to `periods_` when it is over.
  Time second_ends_ = Time::min();
  std::uint64_t in_second_ = 0;
  std::optional<std::uint64_t> fewest_in_a_second_;
  Duration period_ = std::chrono::seconds(1);  // It doubles whenever there would be too many periods.
  std::vector<Counts> periods_;
};

}  // namespace nnemu
