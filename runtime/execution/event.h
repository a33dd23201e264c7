#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "runtime/async/fence.h"
#include "runtime/async/task.h"
#include "runtime/core/status.h"

namespace nnemu {

// On Android an event carries a driver status, so the result codes that have none are lost.
Status narrowed_for_event(const Status& status);

// ANeuralNetworksEvent, held by a shared_ptr. The first wait after the work ends completes its execution.
class Event : public std::enable_shared_from_this<Event> {
 public:
  // For a fence that the application brought.
  explicit Event(SharedFence fence);
  // `ended` signals when the work has; `conclude` then gives the result, and is called once.
  Event(SharedFence ended, bool is_sync_fence, std::function<Status()> conclude);

  // Signals when the work ends, whether or not anybody waits.
  const SharedFence& ended() const { return ended_; }
  // The fence that can be handed on or exported as a descriptor. Null if the event has none.
  SharedFence sync_fence() const { return is_sync_fence_ ? ended_ : nullptr; }

  // The same result every time, in the narrower range of codes that Event_wait has.
  Task<Status> wait();
  // As wait(), once ended() has signalled.
  Status result();

 private:
  SharedFence ended_;
  bool is_sync_fence_;
  std::function<Status()> conclude_;
  std::optional<Status> result_;
};

}  // namespace nnemu
