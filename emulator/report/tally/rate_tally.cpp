#include "emulator/report/tally/rate_tally.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace nnemu {
namespace {

constexpr std::int64_t kMaxRatePeriods = 128;
constexpr Duration kSecond = std::chrono::seconds(1);

double per_second(std::uint64_t count, Duration time) {
  return static_cast<double>(count) * 1e9 / static_cast<double>(time.count());
}

}  // namespace

RateTally::RateTally(const StreamSpec& stream) {
  if (stream.rate) {
    interval_ns_ = 1e9 / *stream.rate;
  } else if (stream.every && stream.every->is_fixed()) {
    interval_ns_ = static_cast<double>(stream.every->mean().count());
  } else if (stream.every) {
    duration_ = stream.duration;
  }
}

void RateTally::add_dropped(Time arrived, Time dropped) {
  if (!start_) start_ = arrived;
  ++period_at(dropped).dropped;
}

RateTally::Counts& RateTally::period_at(Time time) {
  const Duration offset = std::max(time - *start_, Duration::zero());
  while (offset / period_ >= kMaxRatePeriods) {
    period_ *= 2;
    const std::vector<Counts> shorter =
        std::exchange(periods_, std::vector<Counts>((periods_.size() + 1) / 2));
    for (std::size_t at = 0; at < shorter.size(); ++at) {
      periods_[at / 2].results += shorter[at].results;
      periods_[at / 2].dropped += shorter[at].dropped;
    }
  }
  const auto at = static_cast<std::size_t>(offset / period_);
  if (at >= periods_.size()) periods_.resize(at + 1);
  return periods_[at];
}

// Closes the current second, and opens the one that contains `time`.
void RateTally::start_second(Time time) {
  const Time begins = *start_ + (time - *start_) / kSecond * kSecond;
  if (first_result_) {
    period_at(second_ends_ - kSecond).results += in_second_;
    fewest_in_a_second_ = std::min(fewest_in_a_second_.value_or(in_second_), in_second_);
  }
  const bool skips_a_second = begins > (first_result_ ? second_ends_ : *start_);
  if (skips_a_second) fewest_in_a_second_ = 0;
  if (!first_result_) first_result_ = time;
  second_ends_ = saturating_add(begins, kSecond);
  in_second_ = 0;
}

// Returns how long requests arrived. If the scenario does not say, this is the time until the last one ended.
Duration RateTally::arrival_window(std::uint64_t executions) const {
  if (interval_ns_ > 0) return to_duration(*interval_ns_ * static_cast<double>(executions));
  return duration_.value_or(last_end_ - *start_);
}

Duration RateTally::span(std::uint64_t executions) const {
  return start_ ? std::max(arrival_window(executions), last_end_ - *start_) : Duration::zero();
}

// A stream that keeps up gets exactly the rate of its arrivals, whatever its latency. One that falls behind
// or drops frames gets no more than the rate at which its results followed each other.
std::optional<double> RateTally::overall_rate(const StreamReport& report) const {
  const std::uint64_t results = report.ok + report.wrong;
  const Duration window = results == 1 ? span(report.executions) : arrival_window(report.executions);
  if (window <= Duration::zero()) return std::nullopt;
  const double rate = per_second(results, window);
  const Duration spread = results > 1 ? last_result_ - *first_result_ : Duration::zero();
  const bool fell_behind = spread > window || (report.dropped > 0 && spread > Duration::zero());
  return fell_behind ? std::min(rate, per_second(results - 1, spread)) : rate;
}

void RateTally::write_to(StreamReport& report) const {
  const Duration whole = span(report.executions);
  if (whole <= Duration::zero()) return;
  report.fps = overall_rate(report);

  RateTally closed = *this;
  const Time end = saturating_add(*start_, whole);
  if (end >= second_ends_) closed.start_second(end);
  if (closed.in_second_ > 0) closed.period_at(second_ends_ - kSecond).results += closed.in_second_;
  if (closed.fewest_in_a_second_) report.min_fps = static_cast<double>(*closed.fewest_in_a_second_);

  closed.period_at(end);
  for (std::size_t at = 0; at < closed.periods_.size(); ++at) {
    const Time from = *start_ + closed.period_ * static_cast<std::int64_t>(at);
    const Duration length = std::min(closed.period_, end - from);
    // A short last period joins the one before it, because its rate would say little.
    if (at == 0 || length >= closed.period_ / 2) report.frame_rate.push_back({from});
    FrameRatePeriod& period = report.frame_rate.back();
    period.length += length;
    period.results += closed.periods_[at].results;
    period.dropped += closed.periods_[at].dropped;
    period.fps = per_second(period.results, period.length);
  }
}

}  // namespace nnemu
