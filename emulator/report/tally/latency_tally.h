#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/report/report.h"

namespace nnemu {

// A sum of durations that cannot overflow.
class DurationSum {
 public:
  void add(Duration duration) { sum_ += static_cast<std::uint64_t>(duration.count()); }
  void add(const DurationSum& other) { sum_ += other.sum_; }
  // Rounds to the nearest nanosecond, and returns 0 if `count` is 0.
  Duration mean(std::uint64_t count) const;
  double nanoseconds() const { return static_cast<double>(sum_); }

 private:
  __extension__ unsigned __int128 sum_ = 0;
};

// Keeps every latency until there are kExactLatencies, and then switches to a histogram with 1,024 buckets
// for each power of two. Percentiles are by nearest rank, so each is a latency that really occurred.
class LatencyTally {
 public:
  static constexpr std::size_t kExactLatencies = 100'000;

  void add(Duration latency);
  LatencyReport report() const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    Duration largest{};
  };

  void count(Duration latency);
  Duration counted_at_rank(std::uint64_t rank) const;

  std::uint64_t samples_ = 0;
  DurationSum sum_;
  Duration min_ = Duration::max();
  Duration max_{};
  std::vector<Duration> kept_;
  // The buckets of each power of two, which are allocated on first use.
  std::vector<std::vector<Bucket>> octaves_;
};

// Tracks latency over the run, in periods that double in length whenever there would be too many.
class Timeline {
 public:
  static constexpr std::size_t kMaxPeriods = 64;

  explicit Timeline(std::size_t max_periods = kMaxPeriods) : max_periods_(max_periods) {}

  // `latency` is absent for an execution that failed. `troubled` is true if it was wrong, failed, was late or
  // fell back.
  void add(Time ended, std::optional<Duration> latency, bool troubled);

  Duration period() const { return Duration(std::int64_t{1} << shift_); }
  std::vector<Period> report() const;

 private:
  struct Bin {
    std::int64_t number = 0;
    std::uint64_t executions = 0;
    std::uint64_t troubled = 0;
    std::uint64_t results = 0;
    Duration max{};
    DurationSum sum;
  };

  void widen();

  std::size_t max_periods_;
  // A period lasts 2^shift_ nanoseconds.
  int shift_ = 10;
  std::vector<Bin> bins_;
};

}  // namespace nnemu
