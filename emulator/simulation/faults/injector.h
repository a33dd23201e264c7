#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/faults/fault_schedule.h"

namespace nnemu {

// A status that is not a value of DriverStatus.
inline constexpr auto kStatusOutsideEnum = static_cast<DriverStatus>(0x7ead);

// Tracks whether one driver's process is running, and applies the effects that every kind of call shares.
// A device has exactly one, however many sources of faults it has, so that a crash from any source cancels
// the pending work of all of them.
class Injector {
 public:
  // Counts the deaths of the driver process. An object or a reply is valid only in the generation that
  // created it.
  enum class Generation : std::uint64_t {};

  // The callbacks and data that intercept() needs for one call.
  template <class T>
  struct InterceptedCall {
    std::function<DriverStatus(Reply<Answer<T>>)> launch;  // Makes the call on the wrapped driver.
    // If set, it may modify that driver's successful answer.
    std::function<void(Answer<T>&)> modify;
    // If set, it implements a hang. Otherwise a hang simply never replies.
    std::function<void(Reply<Answer<T>>)> hang;
    T failed_value{};  // The value that is returned with an injected status.
  };

  Injector(const WorldContext& world_context, DeviceIndex index, std::shared_ptr<VirtualDevice> hardware);

  // Adds a source of faults: the scenario, or a test's mocks. It lives as long as the injector.
  FaultSchedule& add_schedule() { return schedules_.emplace_back(device_); }
  const std::shared_ptr<VirtualDevice>& hardware() const { return hardware_; }
  Generation generation() const { return generation_; }
  bool is_alive(Generation generation) const { return generation == generation_ && connected_; }

  // Returns the faults that fire on the call, or nothing if the driver process is dead.
  std::optional<FiredFaults> begin_call(FaultSchedule& schedule, Generation generation,
                                        const FaultSite& site) {
    if (is_alive(generation)) return schedule.consult(site);
    schedule.skip(site.call);
    restart_if_due();
    return std::nullopt;
  }

  // Makes one driver call with the faults applied. A crash, a hang or a refusal replaces the call, and the
  // other effects act on its reply.
  template <class T>
  DriverStatus intercept(const FiredFaults& fired_faults, const Origin& origin, Reply<Answer<T>> reply,
                         InterceptedCall<T> call);

  // Returns the answer that the faults give instead of calling the driver, or nothing if the call should go
  // through.
  template <class T>
  static std::optional<Answer<T>> refusal(const FiredFaults& fired_faults);

  // Runs `action` after the delay, or immediately if there is no delay. The action is dropped if the process
  // dies first.
  void after(std::optional<Duration> delay, std::function<void()> action);

  // If the process is already down, this crash decides whether and when it restarts.
  void crash(const Crash& crash, const Origin& origin);
  Answer<DeviceProperties> connect(FaultSchedule& schedule, Device& driver, std::function<void()> on_death);
  void when_running(std::function<void()> callback);

 private:
  template <class T>
  void deliver(const FiredFaults& fired_faults, Reply<Answer<T>> reply, Answer<T> answer);
  void restart_if_due();
  void wake_waiters();

  DeviceContext device_;
  std::shared_ptr<VirtualDevice> hardware_;
  std::list<FaultSchedule> schedules_;
  Generation generation_{};
  // False from a crash until the process restarts.
  bool running_ = true;
  // False from a crash until the runtime has connected to the restarted process.
  bool connected_ = true;
  std::optional<Time> restarts_at_;
  std::optional<std::string> version_;  // The driver's new version, if a crash has changed it.
  std::function<void()> on_death_;
  std::vector<std::function<void()>> waiters_;  // Callers of when_running() while the process is down.
  // True from a crash until the runtime has been notified of it.
  bool dying_ = false;
};

template <class T>
std::optional<Answer<T>> Injector::refusal(const FiredFaults& fired_faults) {
  if (const Fail* fail = fired_faults.as<Fail>()) return Answer<T>{fail->status, {}, "an injected fault"};
  if (fired_faults.is(Malformed::kBadStatus))
    return Answer<T>{kStatusOutsideEnum, {}, "an injected status outside the enum"};
  if (fired_faults.is(Malformed::kNullResult)) return Answer<T>();
  return std::nullopt;
}

template <class T>
DriverStatus Injector::intercept(const FiredFaults& fired_faults, const Origin& origin,
                                 Reply<Answer<T>> reply, InterceptedCall<T> call) {
  if (const Crash* death = fired_faults.as<Crash>()) {
    after(fired_faults.delay, [this, death, origin] { crash(*death, origin); });
  } else if (fired_faults.as<Hang>() != nullptr) {
    if (call.hang) call.hang(std::move(reply));
  } else if (std::optional<Answer<T>> injected = refusal<T>(fired_faults)) {
    injected->value = std::move(call.failed_value);
    deliver(fired_faults, std::move(reply), std::move(*injected));
  } else {
    const auto relay = [this, generation = generation_, fired_faults, reply = std::move(reply),
                        modify = std::move(call.modify)](Answer<T> answer) {
      if (!is_alive(generation)) return;
      if (answer.status == DriverStatus::kNone && modify) modify(answer);
      deliver(fired_faults, reply, std::move(answer));
    };
    const DriverStatus launched = call.launch(relay);
    if (launched == DriverStatus::kNone || !fired_faults.delay) return launched;
    // The launch failed, but a delay is due, so the failure is sent as a late reply instead of being
    // returned.
    relay({launched});
  }
  return DriverStatus::kNone;
}

template <class T>
void Injector::deliver(const FiredFaults& fired_faults, Reply<Answer<T>> reply, Answer<T> answer) {
  after(fired_faults.delay, [twice = fired_faults.is(Malformed::kDoubleReply), reply = std::move(reply),
                             answer = std::move(answer)]() mutable {
    reply(std::move(answer));
    if (twice) reply({DriverStatus::kGeneralFailure, {}, "an injected second reply"});
  });
}

}  // namespace nnemu
