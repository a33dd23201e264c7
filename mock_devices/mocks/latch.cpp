#include "mock_devices/mocks/latch.h"

#include <deque>
#include <mutex>

namespace nnemu::mock {

// Delivering an answer takes the host's lock, so it is never done while holding this mutex.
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
  const std::function<void()> deliver = std::move(state_->waiting.front());
  state_->waiting.pop_front();
  lock.unlock();
  deliver();
  return true;
}

void Latch::release() {
  std::unique_lock lock(state_->mutex);
  state_->open = true;
  lock.unlock();
  while (release_one()) continue;
}

void Latch::when_released(std::function<void()> deliver) const {
  std::unique_lock lock(state_->mutex);
  if (!state_->open) return state_->waiting.push_back(std::move(deliver));
  lock.unlock();
  deliver();
}

}  // namespace nnemu::mock
