// The calls of a Connection that run a prepared model.

#include "runtime/device/execute_call.h"

#include <algorithm>
#include <utility>

#include "runtime/device/reply_checks.h"

namespace nnemu {
namespace {

constexpr const char* kImpossibleTiming = "it reported more time on the hardware than in the driver";

bool is_possible(const Timing& timing) {
  return !timing.on_hardware || !timing.in_driver || *timing.on_hardware <= *timing.in_driver;
}

// Drivers below level 5 count in microseconds.
void round_for_level(Timing& timing, FeatureLevel level) {
  if (level >= FeatureLevel::k5) return;
  for (std::optional<Duration>* duration : {&timing.on_hardware, &timing.in_driver}) {
    if (*duration) *duration = std::chrono::floor<std::chrono::microseconds>(**duration);
  }
}

}  // namespace

void Connection::withhold_from_old_driver(ExecuteRequest& request) const {
  if (level() >= FeatureLevel::k8) return;
  request.attributes = {};
  if (level() >= FeatureLevel::k4) return;
  request.deadline.reset();
  request.loop_timeout = kDefaultLoopTimeout;
  if (level() < FeatureLevel::k3) request.measure_timing = false;
}

Connection::ExecuteCall::ExecuteCall(Connection& connection, const Route& route, ExecuteRequest& request)
    : DriverCall(connection.pending_, connection.scheduler_, Call::kExecute, request.origin),
      connection_(connection),
      reusable_(route.reusable) {
  connection.withhold_from_old_driver(request);
  measured_ = request.measure_timing && !connection.is_cpu();
  DriverStatus status = DriverStatus::kNone;
  if (route.burst != nullptr && connection.level() >= FeatureLevel::k5) {
    status = route.burst->execute(request, reply());
  } else {
    on_old_burst_ = route.burst != nullptr && !uses_driver_memory(request);
    if (on_old_burst_) {
      const Deadline deadline = std::exchange(request.deadline, {});
      const Duration loop_timeout = std::exchange(request.loop_timeout, kDefaultLoopTimeout);
      status = route.burst->execute(request, reply());
      // A request that its queue could not take goes the ordinary way, unless it was made for reuse.
      if (status == DriverStatus::kTransportFailure && !reusable_) {
        on_old_burst_ = false;
        request.deadline = deadline;
        request.loop_timeout = loop_timeout;
      }
    }
    if (!on_old_burst_) status = route.model->execute(request, reply());
  }
  // This one status, from a driver that can report shapes, promises a reply that holds them.
  const bool shapes_follow =
      status == DriverStatus::kOutputInsufficientSize && connection.level() >= FeatureLevel::k3;
  if (!shapes_follow) launched(status);
}

Answer<ExecutionResult>& Connection::ExecuteCall::await_resume() {
  Answer<ExecutionResult>& answer = DriverCall::await_resume();
  // The queue behind an old burst cannot say why it broke.
  if (on_old_burst_ && answer.status == DriverStatus::kDeadObject &&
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

std::shared_ptr<DeviceBurst> Connection::create_burst(PreparedModel& model) {
  if (is_cpu_ || level() < FeatureLevel::k3) return nullptr;
  Answer<std::shared_ptr<DeviceBurst>> answer = model.create_burst();
  return answer.status == DriverStatus::kNone ? std::move(answer.value) : nullptr;
}

Result<std::shared_ptr<PreparedModel>> Connection::create_reusable(
    const std::shared_ptr<PreparedModel>& model, const ExecuteRequest& request) {
  if (is_cpu_ || level() < FeatureLevel::k8) return model;
  Answer<std::shared_ptr<PreparedModel>> answer = model->create_reusable(request);
  answer.status = normalized(answer.status);
  require(answer, answer.value != nullptr, kNullResult);
  if (answer.status == DriverStatus::kNone) return std::move(answer.value);
  report({Call::kExecute, scheduler_.now(), request.origin}, answer.status, answer.reason);
  return to_status(Call::kExecute, answer.status, answer.reason);
}

Task<Result<FencedLaunch>> Connection::execute_fenced(PreparedModel& model, FencedRequest& request) {
  withhold_from_old_driver(request);
  const std::uint64_t deaths = deaths_;
  DriverCall<FencedLaunch> call(pending_, scheduler_, Call::kExecute, request.origin);
  call.launched(model.execute_fenced(request, call.reply()));
  Answer<FencedLaunch>& answer = co_await call;
  require(answer, answer.value.query != nullptr, kNullResult);
  report(call.pending, answer.status, answer.reason);
  if (answer.status != DriverStatus::kNone) co_return to_status(Call::kExecute, answer.status, answer.reason);

  FencedLaunch launch = std::move(answer.value);
  launch.query = [this, deaths, query = std::move(launch.query)]() -> Answer<FencedTiming> {
    if (deaths != deaths_) return {DriverStatus::kDeadObject, {}, "the driver died"};
    Answer<FencedTiming> ending = query();
    ending.status = normalized(ending.status);
    require(ending, is_possible(ending.value.launched) && is_possible(ending.value.fenced),
            kImpossibleTiming);
    round_for_level(ending.value.launched, level());
    round_for_level(ending.value.fenced, level());
    return ending;
  };
  if (launch.fence) watch(launch.fence, request.origin, launch.query);
  co_return launch;
}

void Connection::watch(const SharedFence& fence, const Origin& origin,
                       std::function<Answer<FencedTiming>()> query) {
  const auto place = fences_.emplace(fences_.end());
  place->pending = {Call::kFence, scheduler_.now(), origin};
  place->connection = this;
  place->fence = fence;
  fence->on_signal([this, place, ticket = pending_.add(*place), query = std::move(query)] {
    pending_.take(ticket);
    Answer<FencedTiming> ending;
    if (place->fence->state() == Fence::State::kError) {
      ending = query();
      require(ending, false, "its fence ended in error");
    }
    report(place->pending, ending.status, ending.reason);
    fences_.erase(place);
  });
}

void Connection::FenceWatch::driver_died() {
  connection->scheduler_.schedule({}, [doomed = fence] { doomed->signal(Fence::State::kError); });
}

}  // namespace nnemu
