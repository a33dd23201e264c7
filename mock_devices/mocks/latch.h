#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace nnemu::mock {

// Holds a driver's answers until the test releases them. See the action hold(). Copies refer to the same
// latch, and any thread may use it.
class Latch {
 public:
  Latch();

  // Returns the number of answers that the latch holds now.
  std::size_t held() const;
  // Releases the oldest answer. Returns false if the latch holds none.
  bool release_one();
  // Releases all answers, including any that arrive later.
  void release();

  // The mock driver uses this to have `deliver` called when its answer is released.
  void when_released(std::function<void()> deliver) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace nnemu::mock
