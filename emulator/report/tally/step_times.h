#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "emulator/report/tally/latency_tally.h"

namespace nnemu {

// The summed time of some steps, part by part.
struct StepTimes {
  void add(const StepRan& step) {
    dispatch.add(step.dispatch);
    transfer.add(step.transfer_in + step.transfer_out);
    fence_wait.add(step.fence_wait);
    slot_wait.add(step.slot_wait);
    compile.add(step.compile);
    wake_up.add(step.wake_up);
    reload.add(step.reload);
    compute.add(step.compute);
    throttled.add(step.throttled);
  }
  void add(const StepTimes& other) {
    dispatch.add(other.dispatch);
    transfer.add(other.transfer);
    fence_wait.add(other.fence_wait);
    slot_wait.add(other.slot_wait);
    compile.add(other.compile);
    wake_up.add(other.wake_up);
    reload.add(other.reload);
    compute.add(other.compute);
    throttled.add(other.throttled);
  }
  TimeSplit mean(std::uint64_t count) const {
    return {dispatch.mean(count),  transfer.mean(count), fence_wait.mean(count),
            slot_wait.mean(count), compile.mean(count),  wake_up.mean(count),
            reload.mean(count),    compute.mean(count),  throttled.mean(count)};
  }

  DurationSum dispatch, transfer, fence_wait, slot_wait, compile, wake_up, reload, compute, throttled;
};

// Holds a sum for each unfinished execution of one stream. Times are reported only for executions that return
// a result, and that is not known while their steps run. Entries are reused, so a long run does not allocate.
// `Sum` must have a `clear()`.
template <class Sum>
class UnfinishedSums {
 public:
  Sum& of(std::uint64_t execution) {
    if (!lone_execution_ && sums_.empty()) {
      lone_execution_ = execution;
      lone_sum_.clear();
    }
    if (lone_execution_ == execution) return lone_sum_;

    const auto next = sums_.lower_bound(execution);
    if (next != sums_.end() && next->first == execution) return next->second;
    if (spare_.empty()) {
      // A step that ends after its execution has failed leaves an entry that nothing takes.
      if (sums_.size() >= kMaxEntries) sums_.erase(sums_.begin());
      return sums_[execution];
    }
    typename Map::node_type entry = std::move(spare_.back());
    spare_.pop_back();
    entry.key() = execution;
    entry.mapped().clear();
    return sums_.insert(next, std::move(entry))->second;
  }

  // Removes an execution's sum and returns it, or null if it ran no step. It is valid until the next call.
  const Sum* take(std::uint64_t execution) {
    if (lone_execution_ == execution) {
      lone_execution_.reset();
      return &lone_sum_;
    }
    typename Map::node_type entry = sums_.extract(execution);
    return entry ? &spare_.emplace_back(std::move(entry)).mapped() : nullptr;
  }

 private:
  using Map = std::map<std::uint64_t, Sum>;
  static constexpr std::size_t kMaxEntries = 250'000;  // More than can be in flight.

  // Most streams run one execution at a time, which then needs no search of the map.
  std::optional<std::uint64_t> lone_execution_;
  Sum lone_sum_;
  Map sums_;
  std::vector<typename Map::node_type> spare_;
};

}  // namespace nnemu
