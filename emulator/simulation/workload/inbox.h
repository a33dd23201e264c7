#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/execution/event.h"

namespace nnemu {

struct FrameInFlight;

// A request on its way from one stream or stage to those that follow it.
struct StreamRequest {
  // Requests are numbered from 1. A pipeline numbers them again for its stages, without the dropped ones.
  std::uint64_t sequence = 0;
  // For a stream, this is when the request arrived at the first stream of its chain. For a stage, it is when
  // the stages before it ended.
  Time arrived;
  std::optional<Origin> after;     // The execution that handled the request last.
  std::shared_ptr<Event> event;    // It is null if there is no fence left to wait for.
  FrameInFlight* frame = nullptr;  // It is null outside a pipeline.
  bool failed = false;
  bool dropped = false;

  // Returns true if earlier work on the request failed, in which case retrying cannot help.
  bool has_failed() const { return failed || (event && event->ended()->state() == Fence::State::kError); }
};

// Holds the requests that have been passed to a stream or stage, and gives them out in order. A request is
// ready when every sender has delivered it.
class Inbox {
 public:
  void add_sender() { ++senders_; }
  std::size_t senders() const { return senders_; }

  // Returns true if this was the last delivery that the request needed.
  bool deliver(const StreamRequest& request) {
    const std::size_t at = request.sequence - 1 - taken_;
    while (at >= slots_.size()) slots_.emplace_back();
    Slot& slot = slots_[at];
    const bool failed = slot.request.failed || request.failed;
    // The delivery that ended last is kept, because it is the one that held the request up.
    if (slot.deliveries++ == 0 || request.arrived > slot.request.arrived) slot.request = request;
    slot.request.failed = failed;
    return slot.deliveries == senders_;
  }
  // Says that nothing more will be delivered.
  void close() { closed_ = true; }

  bool has_next() const { return !slots_.empty() && slots_.front().deliveries == senders_; }
  bool is_exhausted() const { return closed_ && slots_.empty(); }
  const StreamRequest& next() const { return slots_.front().request; }
  StreamRequest take() {
    StreamRequest request = std::move(slots_.front().request);
    slots_.pop_front();
    ++taken_;
    return request;
  }

  bool is_closed() const { return closed_; }
  std::uint64_t received() const { return taken_ + slots_.size(); }

 private:
  struct Slot {
    StreamRequest request;
    std::size_t deliveries = 0;
  };

  std::deque<Slot> slots_;
  std::size_t senders_ = 0;
  std::uint64_t taken_ = 0;
  bool closed_ = false;
};

}  // namespace nnemu
