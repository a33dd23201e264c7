#include "runtime/execution/event.h"

namespace nnemu {

Status narrowed_for_event(const Status& status) {
  switch (status.code()) {
    case ResultCode::kDeadObject:
    case ResultCode::kUnmappable:
    case ResultCode::kOutOfMemory:
    case ResultCode::kBadState:
    case ResultCode::kIncomplete:
      return op_failed("{}", status.message());
    case ResultCode::kUnexpectedNull:
      return bad_data("{}", status.message());
    default:
      return status;
  }
}

Event::Event(SharedFence fence) : ended_(std::move(fence)), is_sync_fence_(true) {
  get_result_ = [this] {
    return ended_->state() == Fence::State::kError ? op_failed("the fence ended in error") : Status();
  };
}

Event::Event(SharedFence ended, bool is_sync_fence, std::function<Status()> get_result)
    : ended_(std::move(ended)), is_sync_fence_(is_sync_fence), get_result_(std::move(get_result)) {}

Task<Status> Event::wait() {
  const std::shared_ptr<Event> self = shared_from_this();
  co_await Signal(*ended_);
  co_return result();
}

Status Event::result() {
  NNEMU_ASSERT(!ended_->pending());
  if (!result_) result_ = narrowed_for_event(std::exchange(get_result_, nullptr)());
  return *result_;
}

}  // namespace nnemu
