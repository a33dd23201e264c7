#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>

#include "emulator/host/session.h"
#include "emulator/simulation/faults/injector.h"
#include "mock_devices/mocks/mocks.h"

namespace nnemu::mock {

// Carries out the responses of one device's mocks. Behind the mocks stands the decorator that injects a
// scenario's faults, following this script instead, so an action and a fault of one name do the same thing.
//
//   runtime -> the scenario's faults -> mocks -> scripted faults -> virtual device
//
// Both layers of faults share the device's one injector.
class Puppeteer : public std::enable_shared_from_this<Puppeteer> {
 public:
  Puppeteer(Session& session, DeviceIndex index, MockDevice& mocks, std::shared_ptr<Injector> injector);

  MockDevice& mocks() { return mocks_; }
  Device& device() { return *device_; }

  // A two-phase call. `launch` makes it on device(), or on an object that came from there.
  template <class T>
  DriverStatus carry_out(Call call, const Response<T>& response, Reply<Answer<T>> reply,
                         const std::function<DriverStatus(Reply<Answer<T>>)>& launch);

  // A call that answers at once.
  template <class T>
  Answer<T> answer_at_once(const Response<T>& response, const std::function<Answer<T>()>& work);

  // Asks the mock about the fence, if the launch gets that far, and fills in `response`.
  void expect_fence(const Origin& origin, std::shared_ptr<Response<Nothing>> response);

  // Runs `deliver` once the deviation's latch, if it has one, lets it.
  void pass(const Deviation& deviation, std::function<void()> deliver);

  void kill(const Crash& crash) { injector_->crash(crash, {}); }

 private:
  using Possible = std::function<bool(const Effect&)>;

  // These three fail the test for what the call cannot show, and leave that out.
  FiredFaults mishap_of(const Deviation& deviation, std::string_view call, const Possible& possible);
  FiredFaults mishap_at_once(const Deviation& deviation, Malformed particular);
  static DriverStatus refuse_at_launch(const Deviation& deviation);

  FiredFaults consult(const FaultSite& site);

  Session& session_;
  MockDevice& mocks_;
  Random random_;
  std::shared_ptr<Injector> injector_;
  std::shared_ptr<Device> device_;
  FiredFaults next_;            // For the call that is being passed on.
  std::deque<Effect> effects_;  // What mishaps point to.
  std::map<std::pair<ClientIndex, std::uint64_t>, std::shared_ptr<Response<Nothing>>> fences_;
  std::list<std::function<void()>> held_;
};

template <class T>
DriverStatus Puppeteer::carry_out(Call call, const Response<T>& response, Reply<Answer<T>> reply,
                                  const std::function<DriverStatus(Reply<Answer<T>>)>& launch) {
  next_ = mishap_of(response, name_of(call), [call](const Effect& effect) {
    return can_show(effect, call, std::is_same_v<T, FencedLaunch>);
  });
  // After a launch error the request is gone, so only an error that needs no work can follow it.
  if (response.launch_error && next_.as<Fail>() == nullptr) return refuse_at_launch(response);
  const DriverStatus launched = launch([this, response, reply = std::move(reply)](Answer<T> answer) {
    response.edit(answer);
    pass(response, [reply, answer = std::move(answer)]() mutable { reply(std::move(answer)); });
  });
  return response.launch_error.value_or(launched);
}

template <class T>
Answer<T> Puppeteer::answer_at_once(const Response<T>& response, const std::function<Answer<T>()>& work) {
  const FiredFaults fired_faults = next_ =
      mishap_at_once(response, std::is_same_v<T, DeviceProperties> ? Malformed::kBadProperties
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
