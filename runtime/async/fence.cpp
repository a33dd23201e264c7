#include "runtime/async/fence.h"

#include <utility>

namespace nnemu {

void Fence::signal(State state) {
  if (!pending()) return;
  state_ = state;
  // A waiter may drop the last reference to this fence.
  const auto waiters = std::exchange(waiters_, {});
  for (const auto& waiter : waiters) waiter();
}

void Fence::on_signal(std::function<void()> waiter) {
  if (pending()) {
    waiters_.push_back(std::move(waiter));
  } else {
    waiter();
  }
}

}  // namespace nnemu
