#pragma once

#include <gmock/gmock.h>

#include <string>
#include <tuple>

#include "mock_devices/mocks/declared_faults.h"
#include "mock_devices/mocks/response.h"

// Actions for any method of any mock. DoAll combines them: DoAll(delay(5ms), crash()).
//
// One that was given to a mock and never ran fails the test. So does one that its call cannot show.
namespace nnemu::mock {

using Where = std::source_location;

// Changes a Deviation, or, to be used on some methods only, a Response<T>.
template <class Target>
class BasicFault {
 public:
  BasicFault(std::string name, Where where, std::function<void(Target&)> apply)
      : name_(std::move(name)), where_(where), apply_(std::move(apply)) {}

  const std::string& name() const { return name_; }

  template <class... Arguments>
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

using Fault = BasicFault<Deviation>;

// The call works, as it does with no action. For WillOnce(work()).WillOnce(crash()).
inline auto work() { return testing::Return(); }

// The call is refused in its immediate answer.
Fault fail_at_launch(DriverStatus status = DriverStatus::kGeneralFailure, Where where = Where::current());
// The call is accepted, and its later answer is the error.
Fault fail_on_return(DriverStatus status = DriverStatus::kGeneralFailure, Where where = Where::current());
// The call does not get through, though the driver's process lives.
Fault transport_failure(Where where = Where::current());
// The call finds the driver gone. Nothing else changes; for a real death, use crash().
Fault dead_object(Where where = Where::current());
// Success, but the promised object is missing.
Fault null_result(Where where = Where::current());
// Success, but the answer breaks a rule.
Fault malformed(Malformed kind, Where where = Where::current());
// Success, but the values are wrong.
Fault corrupt(Corrupt kind = Corrupt::kNoise, Where where = Where::current());

// The call is accepted, and the driver dies with all its models, memory and work. It is back after `restart`,
// or never.
Fault crash(std::optional<Duration> restart = {}, Where where = Where::current());
// The answer comes that much later.
Fault delay(Duration duration, Where where = Where::current());
// No answer comes, and an execution keeps its slot.
Fault hang(Where where = Where::current());
// The work is done, but its answer waits until the latch is released.
Fault hold(const Latch& latch, Where where = Where::current());

// Any effect that a scenario's fault can have.
Fault inject(Effect effect, Where where = Where::current());

// Changes the answer in any way: tamper<DeviceProperties>([](auto& answer) { answer.value.name = ""; }).
template <class T>
BasicFault<Response<T>> tamper(std::function<void(Answer<T>&)> edit, Where where = Where::current()) {
  return {"tamper", where,
          [edit = std::move(edit)](Response<T>& response) { response.edits.push_back(edit); }};
}

}  // namespace nnemu::mock
