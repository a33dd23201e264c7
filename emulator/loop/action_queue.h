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
    // std::push_heap would read the entry back as soon as it is written, which stalls the processor.
    const Entry entry{time, rank, slot};
    std::size_t hole = heap_.size();
    heap_.emplace_back();
    for (; hole > 0 && Later()(heap_[(hole - 1) / 2], entry); hole = (hole - 1) / 2)
      heap_[hole] = heap_[(hole - 1) / 2];
    heap_[hole] = entry;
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
