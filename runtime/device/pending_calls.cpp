#include "runtime/device/pending_calls.h"

#include <algorithm>

namespace nnemu {

void PendingCalls::add_slot() {
  first_free_ = slots_.size();
  slots_.emplace_back();
}

std::vector<PendingCalls::Waiter*> PendingCalls::take_all() {
  std::vector<Waiter*> waiters;
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].waiter != nullptr) waiters.push_back(take({slot, slots_[slot].generation}));
  }
  std::ranges::stable_sort(waiters, {}, [](const Waiter* waiter) { return waiter->pending.began; });
  return waiters;
}

std::vector<PendingCall> PendingCalls::list() const {
  std::vector<PendingCall> calls;
  for (const Slot& slot : slots_) {
    if (slot.waiter != nullptr) calls.push_back(slot.waiter->pending);
  }
  std::ranges::stable_sort(calls, {}, &PendingCall::began);
  return calls;
}

}  // namespace nnemu
