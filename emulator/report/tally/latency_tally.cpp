#include "emulator/report/tally/latency_tally.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace nnemu {
namespace {

constexpr int kBucketBits = 10;
constexpr std::size_t kBucketsInOctave = std::size_t{1} << kBucketBits;

}  // namespace

Duration DurationSum::mean(std::uint64_t count) const {
  if (count == 0) return {};
  const auto mean = (sum_ + count / 2) / count;
  return mean > static_cast<std::uint64_t>(Duration::max().count())
             ? Duration::max()
             : Duration(static_cast<Duration::rep>(mean));
}

void LatencyTally::add(Duration latency) {
  sum_.add(latency);
  min_ = std::min(min_, latency);
  max_ = std::max(max_, latency);
  if (++samples_ <= kExactLatencies) return kept_.push_back(latency);
  if (octaves_.empty()) {
    octaves_.resize(64 - kBucketBits);
    for (const Duration kept : std::exchange(kept_, {})) count(kept);
  }
  count(latency);
}

void LatencyTally::count(Duration latency) {
  const auto value = static_cast<std::uint64_t>(latency.count());
  // Octave 0 holds the values below 1,024 and octave 1 those below 2,048, both with one bucket for each
  // nanosecond. Each later octave covers twice the range with buckets that are twice as wide.
  const auto octave = static_cast<int>(std::bit_width(value >> kBucketBits));
  std::vector<Bucket>& buckets = octaves_[octave];
  if (buckets.empty()) buckets.resize(kBucketsInOctave);
  Bucket& bucket = buckets[(value >> std::max(octave - 1, 0)) % kBucketsInOctave];
  ++bucket.count;
  bucket.largest = std::max(bucket.largest, latency);
}

Duration LatencyTally::counted_at_rank(std::uint64_t rank) const {
  std::uint64_t below = 0;
  for (const std::vector<Bucket>& buckets : octaves_) {
    for (const Bucket& bucket : buckets) {
      below += bucket.count;
      if (below >= rank) return bucket.largest;
    }
  }
  return max_;
}

LatencyReport LatencyTally::report() const {
  if (samples_ == 0) return {};
  std::vector<Duration> kept = kept_;
  const auto percentile = [&](std::uint64_t percent) {
    const std::uint64_t rank = (samples_ * percent + 99) / 100;
    if (kept.empty()) return counted_at_rank(rank);
    const auto ranked = kept.begin() + static_cast<std::ptrdiff_t>(rank - 1);
    std::nth_element(kept.begin(), ranked, kept.end());
    return *ranked;
  };
  return {sum_.mean(samples_), min_, percentile(50), percentile(90), percentile(95),
          percentile(99),      max_, samples_,       !kept.empty()};
}

void Timeline::add(Time ended, std::optional<Duration> latency, bool troubled) {
  const std::int64_t number = ended.time_since_epoch().count() >> shift_;
  if (bins_.empty() || number > bins_.back().number) bins_.push_back({number});
  Bin& bin = bins_.back();
  ++bin.executions;
  bin.troubled += troubled ? 1 : 0;
  if (latency) {
    ++bin.results;
    bin.max = std::max(bin.max, *latency);
    bin.sum.add(*latency);
  }
  while (bins_.size() > max_periods_) widen();
}

void Timeline::widen() {
  ++shift_;
  for (Bin bin : std::exchange(bins_, {})) {
    bin.number /= 2;
    if (bins_.empty() || bins_.back().number != bin.number) bins_.push_back({bin.number});
    Bin& merged = bins_.back();
    merged.executions += bin.executions;
    merged.troubled += bin.troubled;
    merged.results += bin.results;
    merged.max = std::max(merged.max, bin.max);
    merged.sum.add(bin.sum);
  }
}

std::vector<Period> Timeline::report() const {
  std::vector<Period> periods;
  periods.reserve(bins_.size());
  for (const Bin& bin : bins_)
    periods.push_back({Time(period() * bin.number), bin.executions, bin.troubled, bin.sum.mean(bin.results),
                       bin.max, bin.results});
  return periods;
}

}  // namespace nnemu
