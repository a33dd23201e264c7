#include "emulator/simulation/devices/steps/slots.h"

#include <algorithm>

namespace nnemu {
namespace {

constexpr std::uint32_t kMaxWaitersShown = 3;

}  // namespace

void Slots::add_slot() {
  free_.push_back(slots_.size());
  slots_.emplace_back();
}

Slots::Queue& Slots::queue_for(Priority priority) {
  return queues_[priority == Priority::kHigh ? 0 : priority == Priority::kLow ? 2 : 1];
}

void Slots::enqueue(Job& job) {
  queue_for(job.priority).push_back(job.handle());
  if (job.deadline) deadlines_.emplace(*job.deadline, &job);
  ++waiting_;
}

Job& Slots::dequeue() {
  Job& job = *std::ranges::find_if_not(queues_, &Queue::empty)->front().job;
  remove(job);
  return job;
}

void Slots::remove(Job& job) {
  job.invalidate_handles();
  --waiting_;
  Queue& queue = queue_for(job.priority);
  // dequeue() relies on the front of each queue being a valid handle.
  while (!queue.empty() && !queue.front().valid()) queue.pop_front();
  if (!job.deadline) return;
  const auto [first, last] = deadlines_.equal_range(*job.deadline);
  const auto entry = std::find_if(first, last, [&](const auto& waiter) { return waiter.second == &job; });
  if (entry != last) deadlines_.erase(entry);
}

std::vector<Job*> Slots::take_expiring(Time earliest) {
  Time first_free = has_free() ? earliest : Time::max();
  for (const Slot& slot : slots_) {
    if (slot.holder != nullptr) first_free = std::min(first_free, slot.holder->slot_free_at);
  }
  std::vector<Job*> expiring;
  while (!deadlines_.empty() && deadlines_.begin()->first < first_free) {
    expiring.push_back(deadlines_.begin()->second);
    deadlines_.erase(deadlines_.begin());
  }
  return expiring;
}

std::vector<Job*> Slots::holders() const {
  std::vector<Job*> jobs;
  for (const Slot& slot : slots_) {
    if (slot.holder != nullptr) jobs.push_back(slot.holder);
  }
  return jobs;
}

std::string Slots::describe(const std::function<std::string(const Origin&)>& name) const {
  std::string text;
  for (const Job* job : holders()) {
    text += fmt::format("{}{} {} {} since {}", text.empty() ? "" : "; ", name(job->record.origin),
                        job->hangs ? "has hung in" : "has held",
                        count_ == 1 ? "its only slot" : fmt::format("slot {}", job->record.slot),
                        to_string(job->phase_began.time_since_epoch()));
  }
  std::uint32_t named = 0;
  for (const Queue& queue : queues_) {
    for (const Job::Handle& handle : queue) {
      if (named == kMaxWaitersShown) break;
      if (!handle.valid()) continue;
      if (named++ > 0) {
        text += ", ";
      } else {
        text += text.empty() ? "waiting for a slot: " : "; waiting for a slot: ";
      }
      text += name(handle.job->record.origin);
    }
  }
  if (waiting_ > named) text += fmt::format(" and {} more", waiting_ - named);
  return text;
}

}  // namespace nnemu
