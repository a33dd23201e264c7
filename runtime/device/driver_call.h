#pragma once

#include <coroutine>

#include "runtime/async/scheduler.h"
#include "runtime/device/pending_calls.h"

namespace nnemu {

// Maps a transport failure, and any value outside the enum, to kGeneralFailure.
constexpr DriverStatus normalized(DriverStatus status) {
  return status >= DriverStatus::kNone && status <= DriverStatus::kDeadObject ? status
                                                                              : DriverStatus::kGeneralFailure;
}

// An awaitable two-phase driver call. It ends on a launch error, a reply or the driver's death, whichever
// comes first.
//
//   DriverCall<Nothing> call(pending, scheduler, Call::kWait, origin);
//   call.launched(device.wait(call.reply()));
//   const Answer<Nothing> answer = co_await call;
template <class T>
class DriverCall : public PendingCalls::Waiter {
 public:
  DriverCall(PendingCalls& calls, Scheduler& scheduler, Call call, const Origin& origin)
      : calls_(calls), scheduler_(scheduler), ticket_(calls.add(*this)) {
    pending = {call, scheduler.now(), origin};
  }
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  virtual ~DriverCall() { calls_.take(ticket_); }

  Reply<Answer<T>> reply() {
    return [calls = &calls_, ticket = ticket_](Answer<T>&& answer) {
      if (Waiter* waiter = calls->take(ticket)) static_cast<DriverCall*>(waiter)->answered(std::move(answer));
    };
  }

  // Takes the status that the driver's method returned. An error replaces any reply that arrived during that
  // method.
  void launched(DriverStatus status) {
    if (status == DriverStatus::kNone) return;
    calls_.take(ticket_);
    answer_ = Answer<T>{status};
    ended_ = true;
  }

  bool await_ready() const { return ended_; }
  void await_suspend(std::coroutine_handle<> caller) { caller_ = caller; }
  Answer<T>& await_resume() {
    answer_.status = normalized(answer_.status);
    return answer_;
  }

 protected:
  bool died_in_flight() const { return died_in_flight_; }

 private:
  void answered(Answer<T>&& answer) {
    // Moving even an empty string is slow, and only a failure has a reason.
    answer_.status = answer.status;
    answer_.value = std::move(answer.value);
    if (!answer.reason.empty()) answer_.reason = std::move(answer.reason);
    ended_ = true;
    if (caller_) caller_.resume();
  }

  void driver_died() override {
    answer_ = Answer<T>{DriverStatus::kDeadObject, {}, "the driver died"};
    ended_ = died_in_flight_ = true;
    // The caller resumes later, so that it cannot call the driver while the driver is still shutting down.
    if (caller_) scheduler_.schedule({}, [caller = caller_] { caller.resume(); });
  }

  PendingCalls& calls_;
  Scheduler& scheduler_;
  PendingCalls::Ticket ticket_;
  std::coroutine_handle<> caller_;
  Answer<T> answer_;
  bool ended_ = false;
  bool died_in_flight_ = false;
};

}  // namespace nnemu
