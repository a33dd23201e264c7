#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/async/scheduler.h"

namespace nnemu {

// A priority queue of actions, ordered by time and then by rank, a number that the caller gives to break
// ties. The heap holds only small entries. The actions stay in nodes that are reused, so the queue allocates
// nothing once it has reached its largest size.
//
// The queue accounts for much of a long run's time, so the sifting is written by hand. Most actions schedule
// one further action. So the root stays vacant while an action runs, and a push then fills it with one sift,
// where the standard heap algorithms would need two.
class ActionQueue {
 public:
  // Returns the time of the next action, if there is one.
  std::optional<Time> next_time() {
    if (root_is_vacant_) fill_root_with_last();
    if (heap_.empty()) return std::nullopt;
    return Time(Duration(static_cast<std::int64_t>(heap_.front().key >> 64)));
  }

  void push(Time time, std::uint64_t rank, Scheduler::Action&& action) {
    if (spare_ == nullptr) add_node();
    Node* node = std::exchange(spare_, spare_->next_spare);
    std::construct_at(&node->action, std::move(action));

    const Entry entry{Key(time.time_since_epoch().count()) << 64 | rank, node};
    if (root_is_vacant_) return fill_root(entry);
    std::size_t hole = heap_.size();
    heap_.emplace_back();
    for (; hole > 0 && entry.key < heap_[(hole - 1) / 2].key; hole = (hole - 1) / 2)
      heap_[hole] = heap_[(hole - 1) / 2];
    heap_[hole] = entry;
  }

  // These two remove the action whose time next_time() has just returned. The action may use the queue.
  void run_next() { take_next()->action(); }
  void drop_next() { take_next(); }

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
  struct Recycle {
    ActionQueue* queue;
    void operator()(Node* node) const {
      node->action = nullptr;
      node->next_spare = std::exchange(queue->spare_, node);
    }
  };

  [[gnu::noinline]] void add_node() { spare_ = &nodes_.emplace_back(); }

  std::unique_ptr<Node, Recycle> take_next() {
    root_is_vacant_ = true;
    return {heap_.front().node, {this}};
  }

  void fill_root_with_last() {
    const Entry last = heap_.back();
    heap_.pop_back();
    root_is_vacant_ = false;
    if (!heap_.empty()) fill_root(last);
  }

  void fill_root(Entry entry) {
    root_is_vacant_ = false;
    Entry* const heap = heap_.data();
    const std::size_t size = heap_.size();
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
      const std::size_t sibling = std::min(child + 1, size - 1);
      child += heap[sibling].key < heap[child].key ? 1 : 0;
      if (entry.key <= heap[child].key) break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = entry;
  }

  std::vector<Entry> heap_;
  bool root_is_vacant_ = false;
  std::deque<Node> nodes_;
  Node* spare_ = nullptr;
};

}  // namespace nnemu
