#pragma once

#include <cstdint>
#include <functional>

#include "runtime/core/time.h"

namespace nnemu {

// The runtime's only source of time, and its only way to defer work.
class Scheduler {
 public:
  using Action = std::function<void()>;
  using Function = void (*)(void* object, std::uint64_t argument);

  virtual ~Scheduler() = default;

  Time now() const { return now_; }

  // Runs the action once `delay` has passed, and never inside this call. Actions due at the same time run in
  // the order they were scheduled. An action that captures at most two pointers costs no allocation.
  virtual void schedule(Duration delay, Action action) = 0;
  // Works like schedule(), for a call of a plain function. It is faster, because nothing has to be moved or
  // destroyed.
  virtual void schedule_call(Duration delay, Function function, void* object, std::uint64_t argument) = 0;

 protected:
  void advance_to(Time time) { now_ = time; }

 private:
  Time now_;
};

}  // namespace nnemu
