#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/async/scheduler.h"

namespace nnemu {

// A priority queue of actions, ordered by time and then by rank, a number that the caller gives to break
// ties. The heap holds only small entries. The actions stay in nodes that are reused, so the queue allocates
// nothing once it has reached its largest size.
//
// The queue accounts for a fifth of a long run's time, so the sifting is written by hand. The standard heap
// algorithms are slower, because they read each entry back just after writing it and always sift to the
// bottom.
class ActionQueue {
 public:
  bool empty() const { return heap_.empty(); }
  Time next_time() const { return Time(Duration(static_cast<std::int64_t>(heap_.front().key >> 64))); }

  void push(Time time, std::uint64_t rank, Scheduler::Action&& action) {
    if (spare_ == nullptr) spare_ = nodes_.emplace_back(std::make_unique<Node>()).get();
    Node* node = std::exchange(spare_, spare_->next_spare);
    std::construct_at(&node->action, std::move(action));

    const Key key = Key(time.time_since_epoch().count()) << 64 | rank;
    std::size_t hole = heap_.size();
    heap_.emplace_back();
    for (; hole > 0 && key < heap_[(hole - 1) / 2].key; hole = (hole - 1) / 2)
      heap_[hole] = heap_[(hole - 1) / 2];
    heap_[hole] = {key, node};
  }

  Scheduler::Action pop() {
    Node* node = heap_.front().node;
    const Entry last = heap_.back();
    const std::size_t size = heap_.size() - 1;
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
      // `child + 1` may equal `size`. That is the entry `last`, which is still in the heap, and choosing it
      // ends the loop.
      child += heap_[child + 1].key < heap_[child].key ? 1 : 0;
      if (last.key <= heap_[child].key) break;
      heap_[hole] = heap_[child];
      hole = child;
    }
    heap_[hole] = last;
    heap_.pop_back();

    node->next_spare = std::exchange(spare_, node);
    return std::exchange(node->action, nullptr);
  }

 private:
  // The time is in the high half and the rank in the low half, so that one comparison orders both.
  __extension__ using Key = unsigned __int128;

  struct Node {
    Scheduler::Action action;  // It is empty while the node is on the free list.
    Node* next_spare = nullptr;
  };
  struct Entry {
    Key key;
    Node* node;
  };

  std::vector<Entry> heap_;
  std::vector<std::unique_ptr<Node>> nodes_;
  Node* spare_ = nullptr;
};

}  // namespace nnemu
