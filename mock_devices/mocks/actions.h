#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <tuple>
#include <vector>

#include "mock_devices/mocks/mocks.h"

// These actions work on any method of any mock. DoAll combines them, as in DoAll(delay(5ms), crash()).
//
// The test fails if an action was given to a mock and never ran, or if it cannot apply to the call that it
// was given to.
namespace nnemu::mock {

using Where = std::source_location;

// Records an action that the running test has given to a mock, so that the test can fail if it never ran.
struct DeclaredFault {
  std::string name;
  Where where;
  std::atomic<bool> fired = false;
};

std::shared_ptr<DeclaredFault> declare_fault(std::string name, Where where);
// Returns the actions that were declared since the last call, and removes them from the list.
std::vector<std::shared_ptr<DeclaredFault>> take_declared_faults();

// An action that changes a Target. That is a ResponseBase for an action that suits every method, and a
// Response<T> for one that suits only the methods that answer with T.
template <class Target>
class FaultAction {
 public:
  FaultAction(std::string name, Where where, std::function<void(Target&)> apply)
      : name_(std::move(name)), where_(where), apply_(std::move(apply)) {}

  const std::string& name() const { return name_; }

  template <class... Arguments>
  // GoogleMock calls this conversion when the action is given to a mock, which is when the action counts as
  // declared. The last argument of every mocked method is its Response.
  operator testing::Action<void(Arguments...)>() const {
    return [apply = apply_, declared = declare_fault(name_, where_)](Arguments... arguments) {
      Target& response = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
      response.where = declared->where;
      declared->fired = true;
      apply(response);
    };
  }

 private:
  std::string name_;
  Where where_;
  std::function<void(Target&)> apply_;
};

using Fault = FaultAction<ResponseBase>;

// The call succeeds, as it does with no action. This is useful in WillOnce(work()).WillOnce(crash()).
inline auto work() { return testing::Return(); }

// The call returns the error immediately.
Fault fail_at_launch(DriverStatus status = DriverStatus::kGeneralFailure, Where where = Where::current());
// The call is accepted, and its later answer is the error.
Fault fail_on_return(DriverStatus status = DriverStatus::kGeneralFailure, Where where = Where::current());
// The call does not reach the driver, although the driver's process is running.
Fault transport_failure(Where where = Where::current());
// The call reports that the driver is dead, but nothing else changes. To kill the driver, use crash().
Fault dead_object(Where where = Where::current());
// The call reports success, but the object that it should return is missing.
Fault null_result(Where where = Where::current());
// The call reports success, but its answer breaks a rule of the driver interface.
Fault malformed(Malformed kind, Where where = Where::current());
// The call reports success, but the values are wrong.
Fault corrupt(Corrupt kind = Corrupt::kNoise, Where where = Where::current());

// The call is accepted, and then the driver dies with all its models, memory and work. It restarts after
// `restart`, or never if that is absent.
Fault crash(std::optional<Duration> restart = {}, Where where = Where::current());
// The answer is delayed by this duration.
Fault delay(Duration duration, Where where = Where::current());
// The answer never comes, and an execution keeps its slot on the device.
Fault hang(Where where = Where::current());
// The work is done, but its answer waits until the latch is released.
Fault hold(const Latch& latch, Where where = Where::current());

// Applies any effect that a scenario's fault can have.
Fault inject(Effect effect, Where where = Where::current());

// Changes the answer in any way: tamper<DeviceProperties>([](auto& answer) { answer.value.name = ""; }).
template <class T>
FaultAction<Response<T>> tamper(std::function<void(Answer<T>&)> edit, Where where = Where::current()) {
  return {"tamper", where,
          [edit = std::move(edit)](Response<T>& response) { response.edits.push_back(edit); }};
}

}  // namespace nnemu::mock
