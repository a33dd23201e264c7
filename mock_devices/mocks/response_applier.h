#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>

#include "emulator/host/program_host.h"
#include "emulator/simulation/faults/injector.h"
#include "mock_devices/mocks/mocks.h"

namespace nnemu::mock {

// Applies the responses of one device's mocks. It uses the same decorator that injects a scenario's faults,
// so an action and a fault with the same name do the same thing. A call passes through these layers:
//
//   runtime -> the scenario's faults -> mocks -> the mocks' faults -> virtual device
//
// Both layers of faults share the device's one injector.
class MockResponseApplier : public std::enable_shared_from_this<MockResponseApplier> {
 public:
  MockResponseApplier(ProgramHost& host, DeviceIndex index, MockDevice& mocks,
                      std::shared_ptr<Injector> injector);

  MockDevice& mocks() { return mocks_; }
  Device& device() { return *device_; }

  // Applies a response to a call that answers later. `launch` makes the call on device(), or on an object
  // that came from it.
  template <class T>
  DriverStatus apply(Call call, const Response<T>& response, Reply<Answer<T>> reply,
                     const std::function<DriverStatus(Reply<Answer<T>>)>& launch);

  // Applies a response to a call that answers immediately.
  template <class T>
  Answer<T> apply_immediately(const Response<T>& response, const std::function<Answer<T>()>& work);

  // Arranges for the mock's `fence` method to fill in `response`, if the launch gets as far as creating a
  // fence.
  void expect_fence(const Origin& origin, std::shared_ptr<Response<Nothing>> response);

  // Runs `deliver` when the response's latch releases it, or immediately if there is no latch.
  void deliver_when_released(const ResponseBase& response, std::function<void()> deliver);

  void kill(const Crash& crash) { injector_->crash(crash, {}); }

 private:
  using EffectFilter = std::function<bool(const Effect&)>;

  // These three fail the test for each effect that cannot apply to the call, and ignore that effect.
  FiredFaults faults_of(const ResponseBase& response, std::string_view call, const EffectFilter& possible);
  // `particular` is the one kind of malformed answer that this call can give, apart from a bad status.
  FiredFaults faults_of_immediate_call(const ResponseBase& response, Malformed particular);
  static DriverStatus refuse_at_launch(const ResponseBase& response);

  // The layer that applies the mocks' faults calls this to learn which faults fire on a call.
  FiredFaults consult(const FaultSite& site);

  ProgramHost& host_;
  MockDevice& mocks_;
  Random random_;
  std::shared_ptr<Injector> injector_;
  std::shared_ptr<Device> device_;
  // The faults of the call that is being passed on to the device.
  FiredFaults next_;
  // FiredFaults points to its effect, so the effects are kept here.
  std::deque<Effect> effects_;
  // The responses that expect_fence() was given, by client and execution number.
  std::map<std::pair<ClientIndex, std::uint64_t>, std::shared_ptr<Response<Nothing>>> fences_;
  // Each function delivers an answer that a latch is holding.
  std::list<std::function<void()>> held_;
};

template <class T>
DriverStatus MockResponseApplier::apply(Call call, const Response<T>& response, Reply<Answer<T>> reply,
                                        const std::function<DriverStatus(Reply<Answer<T>>)>& launch) {
  next_ = faults_of(response, name_of(call), [call](const Effect& effect) {
    return can_show(effect, call, std::is_same_v<T, FencedLaunch>);
  });
  // The request is no longer valid after a launch error, so the only answer that can follow is an error that
  // needs no work.
  if (response.launch_error && next_.as<Fail>() == nullptr) return refuse_at_launch(response);
  const DriverStatus launched = launch([this, response, reply = std::move(reply)](Answer<T> answer) {
    response.edit(answer);
    deliver_when_released(response,
                          [reply, answer = std::move(answer)]() mutable { reply(std::move(answer)); });
  });
  return response.launch_error.value_or(launched);
}

template <class T>
Answer<T> MockResponseApplier::apply_immediately(const Response<T>& response,
                                                 const std::function<Answer<T>()>& work) {
  const FiredFaults fired_faults = next_ =
      faults_of_immediate_call(response, std::is_same_v<T, DeviceProperties> ? Malformed::kBadProperties
                                         : std::is_same_v<T, FencedTiming>   ? Malformed::kBadStatus
                                                                             : Malformed::kNullResult);
  if (response.launch_error) return {refuse_at_launch(response)};
  if (const Crash* crash = fired_faults.as<Crash>()) {
    kill(*crash);
    return {DriverStatus::kDeadObject, {}, "it crashed"};
  }
  std::optional<Answer<T>> refused = Injector::refusal<T>(fired_faults);
  Answer<T> answer = refused ? std::move(*refused) : work();
  response.edit(answer);
  return answer;
}

}  // namespace nnemu::mock
