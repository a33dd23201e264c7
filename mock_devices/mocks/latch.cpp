#include "mock_devices/mocks/latch.h"

#include <deque>
#include <mutex>

namespace nnemu::mock {

// Letting an answer go takes the session's lock, so it is never done under this one.
struct Latch::State {
  std::mutex mutex;
  std::deque<std::function<void()>> waiting;
  bool open = false;
};

Latch::Latch() : state_(std::make_shared<State>()) {}

std::size_t Latch::held() const {
  const std::lock_guard lock(state_->mutex);
  return state_->waiting.size();
}

bool Latch::release_one() {
  std::unique_lock lock(state_->mutex);
  if (state_->waiting.empty()) return false;
  const std::function<void()> let_go = std::move(state_->waiting.front());
  state_->waiting.pop_front();
  lock.unlock();
  let_go();
  return true;
}

void Latch::release() {
  std::unique_lock lock(state_->mutex);
  state_->open = true;
  lock.unlock();
  while (release_one()) continue;
}

void Latch::when_released(std::function<void()> let_go) const {
  std::unique_lock lock(state_->mutex);
  if (!state_->open) return state_->waiting.push_back(std::move(let_go));
  lock.unlock();
  let_go();
}

}  // namespace nnemu::mock
