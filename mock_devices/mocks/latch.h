#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace nnemu::mock {

// Keeps answers back until the test lets them go: see hold(). Copies are the same latch. Safe from any
// thread.
class Latch {
 public:
  Latch();

  // The answers that wait at it now.
  std::size_t held() const;
  // Lets the oldest go. False if none waits.
  bool release_one();
  // Lets all go, and any that come later.
  void release();

  // For the driver: calls `let_go` when the answer may pass.
  void when_released(std::function<void()> let_go) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace nnemu::mock
