#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "emulator/simulation/devices/steps/job.h"

namespace nnemu {

// Tracks which jobs hold a device's slots and which wait for one. A slot is the capacity to run one step at a
// time. Jobs are served by priority, and then in order of arrival.
class Slots {
 public:
  explicit Slots(std::uint32_t count) : count_(count) {}

  bool has_free() const { return held_ < count_; }
  std::uint32_t waiting() const { return waiting_; }

  // Gives the job a slot. It sets the job's `slot`, and its `waited_for` if it had to wait.
  void take(Job& job) {
    if (free_.empty()) add_slot();
    job.record.slot = free_.back();
    free_.pop_back();
    Slot& slot = slots_[job.record.slot];
    if (job.record.phases.slot_wait > Duration::zero()) job.record.waited_for = slot.last_client;
    slot = {&job, job.record.origin.client};
    ++held_;
  }
  void release(const Job& job) {
    slots_[job.record.slot].holder = nullptr;
    free_.push_back(job.record.slot);
    --held_;
  }

  void enqueue(Job& job);
  // Removes and returns the next job. The queue must not be empty.
  Job& dequeue();
  // Removes a job from any position in the queue.
  void remove(Job& job);

  // Returns the waiting jobs whose deadlines will pass before any slot becomes free. No slot is usable before
  // `earliest`. Each job is returned only once.
  std::vector<Job*> take_expiring(Time earliest);
  bool has_deadlines() const { return !deadlines_.empty(); }

  std::vector<Job*> holders() const;
  std::string describe(const std::function<std::string(const Origin&)>& name) const;

 private:
  struct Slot {
    Job* holder = nullptr;
    ClientIndex last_client = ClientIndex::kNobody;
  };
  using Queue = std::deque<Job::Handle>;  // An invalid handle marks a job that has left the queue.

  void add_slot();
  Queue& queue_for(Priority priority);

  std::uint32_t count_;
  std::uint32_t held_ = 0;
  std::uint32_t waiting_ = 0;
  std::vector<Slot> slots_;  // Grows on demand, up to `count_`.
  std::vector<std::uint32_t> free_;
  std::array<Queue, 3> queues_;  // Has one queue for each priority, highest first.
  std::multimap<Time, Job*> deadlines_;
};

}  // namespace nnemu
