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

SharedFence not_before(const SharedFence& earlier, const SharedFence& last) {
  if (!earlier || !earlier->pending()) return last;
  if (!last) return earlier;
  auto both = std::make_shared<Fence>();
  last->on_signal([earlier, both, ended = last.get()] {
    earlier->on_signal([both, state = ended->state()] { both->signal(state); });
  });
  return both;
}

Task<Status> wait_for_all(std::vector<SharedFence> fences) {
  for (const SharedFence& fence : fences) {
    const bool clean = co_await Signal(*fence);
    if (!clean) co_return op_failed("a fence that the execution waits for ended in error");
  }
  co_return Status();
}

}  // namespace nnemu
