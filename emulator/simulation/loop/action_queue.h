#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/async/scheduler.h"

namespace nnemu {

// A priority queue of pending actions, ordered by time and then by rank, a number that the loop gives each
// action to break ties. It allocates nothing once it has reached its largest size.
//
// Most new actions are due sooner than almost all that are pending. So the earliest few are kept in a sorted
// array, where adding one moves little and taking one compares nothing. The others are in a heap.
class ActionQueue {
 public:
  bool empty() const { return early_count_ == 0 && later_.empty(); }
  Time next_time() const { return early_count_ > 0 ? early_[early_count_ - 1].time : later_.front().time; }

  void push(Time time, std::uint64_t rank, Scheduler::Function function, void* object,
            std::uint64_t argument) {
    const Entry entry{time, rank, function, object, argument};
    if (early_count_ == early_.size()) move_last_to_heap();
    if (!later_.empty() && entry > later_.front()) return push_to_heap(entry);
    Entry* place = &early_[early_count_++];
    for (; place != early_.data() && entry > place[-1]; --place) *place = place[-1];
    *place = entry;
  }

  void push(Time time, std::uint64_t rank, Scheduler::Action&& action) {
    if (spare_ == nullptr) spare_ = &stored_.emplace_back(Stored{this});
    Stored* stored = std::exchange(spare_, spare_->next_spare);
    stored->action = std::move(action);
    push(time, rank, &run_stored, stored, 0);
  }

  // These two remove the next action, which must exist. The action may use the queue.
  void run_next() {
    const Entry& entry = take_next();
    entry.function(entry.object, entry.argument);
  }
  void drop_next() {
    const Entry& entry = take_next();
    if (entry.function == &run_stored) Recycle()(static_cast<Stored*>(entry.object));
  }

 private:
  struct Entry {
    Time time;
    std::uint64_t rank;
    Scheduler::Function function;
    void* object;
    std::uint64_t argument;

    bool operator>(const Entry& other) const {
      return time != other.time ? time > other.time : rank > other.rank;
    }
  };

  // Holds an action that is more than a plain function, until it has run.
  struct Stored {
    ActionQueue* queue;
    Scheduler::Action action;
    Stored* next_spare = nullptr;
  };
  struct Recycle {
    void operator()(Stored* stored) const {
      stored->action = nullptr;
      stored->next_spare = std::exchange(stored->queue->spare_, stored);
    }
  };
  static void run_stored(void* stored, std::uint64_t) {
    std::unique_ptr<Stored, Recycle>(static_cast<Stored*>(stored))->action();
  }

  // The result is valid until the next push.
  const Entry& take_next() {
    if (early_count_ == 0) move_first_from_heap();
    return early_[--early_count_];
  }

  // These three are kept out of line, so that the common path needs few registers.
  [[gnu::noinline]] void push_to_heap(Entry entry) {
    later_.push_back(entry);
    std::ranges::push_heap(later_, std::greater());
  }
  [[gnu::noinline]] void move_last_to_heap() {
    push_to_heap(early_.front());
    std::shift_left(early_.begin(), early_.end(), 1);
    --early_count_;
  }
  [[gnu::noinline]] void move_first_from_heap() {
    std::ranges::pop_heap(later_, std::greater());
    early_[early_count_++] = later_.back();
    later_.pop_back();
  }

  // The next action is the last of these. They all come before every entry of `later_`.
  std::array<Entry, 16> early_{};
  std::size_t early_count_ = 0;
  std::vector<Entry> later_;
  std::deque<Stored> stored_;
  Stored* spare_ = nullptr;
};

}  // namespace nnemu
