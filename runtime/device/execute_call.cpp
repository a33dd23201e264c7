#include "runtime/device/execute_call.h"

#include <algorithm>
#include <utility>

#include "runtime/device/reply_checks.h"

namespace nnemu {

Connection::ExecuteCall::ExecuteCall(Connection& connection, const Route& route, ExecuteRequest& request)
    : DriverCall(connection.pending_, connection.scheduler_, Call::kExecute, request.origin),
      connection_(connection),
      reusable_(route.reusable) {
  connection.remove_unsupported_options(request);
  measured_ = request.measure_timing && !connection.is_cpu();
  DriverStatus status = DriverStatus::kNone;
  if (route.burst != nullptr && connection.level() >= FeatureLevel::k5) {
    status = route.burst->execute(request, reply());
  } else {
    on_legacy_burst_ = route.burst != nullptr && !uses_driver_memory(request);
    if (on_legacy_burst_) {
      const Deadline deadline = std::exchange(request.deadline, {});
      const Duration loop_timeout = std::exchange(request.loop_timeout, kDefaultLoopTimeout);
      status = route.burst->execute(request, reply());
      // If the burst's queue cannot take the request, a non-reusable execution retries without the burst.
      if (status == DriverStatus::kTransportFailure && !reusable_) {
        on_legacy_burst_ = false;
        request.deadline = deadline;
        request.loop_timeout = loop_timeout;
      }
    }
    if (!on_legacy_burst_) status = route.model->execute(request, reply());
  }
  // From feature level 3, this launch status is followed by a reply that holds the required shapes.
  const bool shapes_follow =
      status == DriverStatus::kOutputInsufficientSize && connection.level() >= FeatureLevel::k3;
  if (!shapes_follow) launched(status);
}

Answer<ExecutionResult>& Connection::ExecuteCall::await_resume() {
  Answer<ExecutionResult>& answer = DriverCall::await_resume();
  // Below feature level 5, a burst's message queue cannot report that the driver died.
  if (on_legacy_burst_ && answer.status == DriverStatus::kDeadObject &&
      (died_in_flight() || (reusable_ && connection_.deaths_ > 0))) {
    answer.status = DriverStatus::kGeneralFailure;
  }
  if (connection_.level() < FeatureLevel::k3) answer.value = {};
  require(answer, is_possible(answer.value.timing), kImpossibleTiming);
  if (measured_ && answer.status == DriverStatus::kNone) {
    round_for_level(answer.value.timing, connection_.level());
  } else {
    answer.value.timing = {};
  }
  connection_.report(pending, answer.status, answer.reason);
  return answer;
}

}  // namespace nnemu
