#include "mock_devices/mocks/actions.h"

#include <fmt/core.h>

namespace nnemu::mock {

Fault inject(Effect effect, Where where) {
  std::string name = to_string(effect);
  return {std::move(name), where,
          [effect = std::move(effect)](Deviation& deviation) { deviation.effects.push_back(effect); }};
}

Fault fail_at_launch(DriverStatus status, Where where) {
  return {fmt::format("{} at launch", name_of(status)), where, [status](Deviation& deviation) {
            deviation.launch_error = status;
            // This one status promises a later answer that holds the shapes.
            if (status == DriverStatus::kOutputInsufficientSize) deviation.effects.emplace_back(Fail{status});
          }};
}

Fault fail_on_return(DriverStatus status, Where where) { return inject(Fail{status}, where); }
Fault transport_failure(Where where) { return fail_at_launch(DriverStatus::kTransportFailure, where); }
Fault dead_object(Where where) { return fail_at_launch(DriverStatus::kDeadObject, where); }
Fault null_result(Where where) { return inject(Malformed::kNullResult, where); }
Fault malformed(Malformed kind, Where where) { return inject(kind, where); }
Fault corrupt(Corrupt kind, Where where) { return inject(kind, where); }
Fault crash(std::optional<Duration> restart, Where where) { return inject(Crash{restart}, where); }
Fault delay(Duration duration, Where where) { return inject(Delay{Distribution(duration)}, where); }
Fault hang(Where where) { return inject(Hang(), where); }

Fault hold(const Latch& latch, Where where) {
  return {"hold", where, [latch](Deviation& deviation) { deviation.latch = latch; }};
}

}  // namespace nnemu::mock
