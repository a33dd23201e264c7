#include "emulator/simulation/devices/steps/slots.h"

#include <algorithm>

namespace nnemu {
namespace {

constexpr std::uint32_t kWaitersNamed = 3;

}  // namespace

void Slots::add_slot() {
  free_.push_back(slots_.size());
  slots_.emplace_back();
}

Slots::Queue& Slots::queue_for(Priority priority) {
  return queues_[priority == Priority::kHigh ? 0 : priority == Priority::kLow ? 2 : 1];
}

void Slots::enqueue(Job& job) {
  queue_for(job.priority).push_back(job.ticket());
  if (job.deadline) deadlines_.emplace(*job.deadline, &job);
  ++waiting_;
}

Job& Slots::dequeue() {
  Job& job = *std::ranges::find_if_not(queues_, &Queue::empty)->front().job;
  withdraw(job);
  return job;
}

void Slots::withdraw(Job& job) {
  job.void_tickets();
  --waiting_;
  Queue& queue = queue_for(job.priority);
  while (!queue.empty() && !queue.front().valid()) queue.pop_front();
  if (!job.deadline) return;
  const auto [first, last] = deadlines_.equal_range(*job.deadline);
  const auto entry = std::find_if(first, last, [&](const auto& waiter) { return waiter.second == &job; });
  if (entry != last) deadlines_.erase(entry);
}

std::vector<Job*> Slots::take_doomed(Time earliest) {
  Time first_free = has_free() ? earliest : Time::max();
  for (const Slot& slot : slots_) {
    if (slot.holder != nullptr) first_free = std::min(first_free, slot.holder->slot_free_at);
  }
  std::vector<Job*> doomed;
  while (!deadlines_.empty() && deadlines_.begin()->first < first_free) {
    doomed.push_back(deadlines_.begin()->second);
    deadlines_.erase(deadlines_.begin());
  }
  return doomed;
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
    for (const Job::Ticket& ticket : queue) {
      if (named == kWaitersNamed) break;
      if (!ticket.valid()) continue;
      if (named++ > 0) {
        text += ", ";
      } else {
        text += text.empty() ? "waiting for a slot: " : "; waiting for a slot: ";
      }
      text += name(ticket.job->record.origin);
    }
  }
  if (waiting_ > named) text += fmt::format(" and {} more", waiting_ - named);
  return text;
}

}  // namespace nnemu
