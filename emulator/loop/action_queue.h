#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/async/scheduler.h"

namespace nnemu {

// Actions by time, then by rank. The heap moves only small plain entries; the actions stay put in a slab
// whose slots are reused, so a queue that has reached its size allocates nothing.
class ActionQueue {
 public:
  bool empty() const { return heap_.empty(); }
  Time next_time() const { return heap_.front().time; }

  void push(Time time, std::uint64_t rank, Scheduler::Action&& action) {
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<std::uint32_t>(slab_.size()));
      slab_.emplace_back();
    }
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    slab_[slot].swap(action);
    heap_.push_back({time, rank, slot});
    if (heap_.size() > 1) std::push_heap(heap_.begin(), heap_.end(), Later());
  }

  Scheduler::Action pop() {
    const std::uint32_t slot = heap_.front().slot;
    std::pop_heap(heap_.begin(), heap_.end(), Later());
    heap_.pop_back();
    free_slots_.push_back(slot);
    Scheduler::Action action;
    action.swap(slab_[slot]);
    return action;
  }

 private:
  struct Entry {
    Time time;
    std::uint64_t rank;
    std::uint32_t slot;
  };
  struct Later {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.time != b.time ? a.time > b.time : a.rank > b.rank;
    }
  };

  std::vector<Entry> heap_;
  std::vector<Scheduler::Action> slab_;
  std::vector<std::uint32_t> free_slots_;
};

}  // namespace nnemu
