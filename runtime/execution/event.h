#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "runtime/async/fence.h"
#include "runtime/async/task.h"
#include "runtime/core/status.h"

namespace nnemu {

// Replaces the result codes that an event cannot carry. On Android an event holds a driver status, so codes
// without a matching driver status are lost.
Status narrowed_for_event(const Status& status);

// Implements ANeuralNetworksEvent, and must be held by a shared_ptr. The first wait after the work has
// finished marks the execution as completed.
class Event : public std::enable_shared_from_this<Event> {
 public:
  // Wraps a fence that the application supplied.
  explicit Event(SharedFence fence);
  // `ended` signals when the work finishes. `get_result` is then called once to get the result.
  // `is_sync_fence` says whether sync_fence() may return `ended`.
  Event(SharedFence ended, bool is_sync_fence, std::function<Status()> get_result);

  // Returns a fence that signals when the work finishes, even if nobody waits.
  const SharedFence& ended() const { return ended_; }
  // Returns the fence that can be passed to a driver or exported as a file descriptor, or null if there is
  // none.
  SharedFence sync_fence() const { return is_sync_fence_ ? ended_ : nullptr; }

  // Waits for the work and returns its result, as narrowed_for_event() maps it. Every call returns the same.
  Task<Status> wait();
  // Returns the same as wait(). ended() must have signalled.
  Status result();

 private:
  SharedFence ended_;
  bool is_sync_fence_;
  std::function<Status()> get_result_;
  std::optional<Status> result_;
};

}  // namespace nnemu
