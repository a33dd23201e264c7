#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/device/device.h"

namespace nnemu {

// A call that a driver has not answered yet, or a fence that it has not signalled yet.
struct PendingCall {
  Call call = Call::kExecute;
  Time began;
  Origin origin;
};

// The calls in flight on one driver. A reply callback holds a ticket instead of a pointer, so a late or
// repeated reply finds no call and is ignored.
class PendingCalls {
 public:
  struct Ticket {
    std::uint32_t slot;
    // A slot's generation increases each time its call is removed, which makes older tickets invalid.
    std::uint32_t generation;
  };

  class Waiter {
   public:
    virtual void driver_died() = 0;
    PendingCall pending;

   protected:
    ~Waiter() = default;
  };

  Ticket add(Waiter& waiter) {
    if (first_free_ == kNoSlot) add_slot();
    const std::uint32_t slot = std::exchange(first_free_, slots_[first_free_].next_free);
    slots_[slot].waiter = &waiter;
    return {slot, slots_[slot].generation};
  }

  // Removes a call and returns its waiter. Returns null if the call was already removed.
  Waiter* take(Ticket ticket) {
    Slot& slot = slots_[ticket.slot];
    if (slot.generation != ticket.generation) return nullptr;
    ++slot.generation;
    slot.next_free = std::exchange(first_free_, ticket.slot);
    return std::exchange(slot.waiter, nullptr);
  }

  // Removes all calls and returns their waiters, oldest first.
  std::vector<Waiter*> take_all();
  std::vector<PendingCall> list() const;

 private:
  static constexpr std::uint32_t kNoSlot = ~std::uint32_t{0};

  struct Slot {
    Waiter* waiter = nullptr;
    std::uint32_t generation = 0;
    std::uint32_t next_free = kNoSlot;
  };

  void add_slot();

  std::vector<Slot> slots_;
  std::uint32_t first_free_ = kNoSlot;
};

}  // namespace nnemu
