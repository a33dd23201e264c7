#include "emulator/simulation/faults/faulty_model.h"

#include <algorithm>
#include <type_traits>

#include "emulator/simulation/faults/corruption.h"

namespace nnemu {
namespace {

constexpr Timing kImpossibleTiming{.on_hardware = std::chrono::milliseconds(2),
                                   .in_driver = std::chrono::milliseconds(1)};

std::vector<OutputShape> stated_shapes(const Model& model, const ExecuteRequest& request) {
  std::vector<OutputShape> shapes;
  for (std::size_t index = 0; index < model.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    shapes.push_back(
        {output.omitted() ? model.operands[model.outputs[index]].type.dimensions : *output.dimensions});
  }
  return shapes;
}

// Returns shapes that contradict the model. If the first output has no declared rank, an extra list entry
// makes them invalid.
std::vector<OutputShape> impossible_shapes(const Model& model, const ExecuteRequest& request) {
  std::vector<OutputShape> shapes = stated_shapes(model, request);
  if (shapes[0].dimensions.empty()) {
    shapes.push_back({{1}});
  } else {
    shapes[0].dimensions.push_back(2);
  }
  return shapes;
}

// OUTPUT_INSUFFICIENT_SIZE must mark an output as too small. It has to be one of known size, because the
// runtime would keep growing any other.
std::vector<OutputShape> insufficient_shapes(const Model& model, const ExecuteRequest& request) {
  std::vector<OutputShape> shapes = stated_shapes(model, request);
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    if (!model.operands[model.outputs[index]].type.with_dimensions(shapes[index].dimensions).has_known_size())
      continue;
    shapes[index].sufficient = false;
    return shapes;
  }
  return {};
}

bool is_never_sent(const FiredFaults& fired_faults) {
  const Fail* fail = fired_faults.as<Fail>();
  return fail != nullptr && fail->status == DriverStatus::kTransportFailure && !fired_faults.delay;
}

// The fence and result that the runtime gets instead of the driver's own, so that a fault can change them.
struct ProxyFence {
  void fail(Answer<FencedTiming> answer) const {
    *failure = std::move(answer);
    fence->signal(Fence::State::kError);
  }

  SharedFence fence = std::make_shared<Fence>();
  std::shared_ptr<std::optional<Answer<FencedTiming>>> failure =
      std::make_shared<std::optional<Answer<FencedTiming>>>();
};

}  // namespace

// The state that a prepared model shares with its bursts and reusable executions.
class FaultyModel::Step {
 public:
  Step(std::shared_ptr<Injector> injector, FaultSchedule& schedule, const PrepareRequest& request)
      : injector_(std::move(injector)),
        schedule_(schedule),
        generation_(injector_->generation()),
        call_target_({request.model}),
        priority_(request.priority),
        corrupter_(*injector_->hardware(), schedule, *request.model) {}

  bool alive() const { return injector_->is_alive(generation_); }
  const SharedModel& model() const { return call_target_.models()[0]; }

  // `target` is a prepared model or a burst.
  DriverStatus execute(auto& target, const ExecuteRequest& request, Reply<Answer<ExecutionResult>>&& reply) {
    const std::optional<FiredFaults> fired_faults =
        injector_->begin_call(schedule_, generation_, {Call::kExecute, call_target_, request.origin});
    if (!fired_faults) return DriverStatus::kDeadObject;
    if (!*fired_faults && !schedule_.serves_stale_outputs()) return target.execute(request, std::move(reply));
    // The runtime only retries a request outside its burst if the launch itself reports that the request was
    // not sent.
    if (std::is_same_v<decltype(target), DeviceBurst&> && is_never_sent(*fired_faults))
      return DriverStatus::kTransportFailure;
    return intercept_execution(*fired_faults, request, std::move(reply),
                               [&](auto relay) { return target.execute(request, std::move(relay)); });
  }

  DriverStatus execute_fenced(PreparedModel& target, const FencedRequest& request,
                              Reply<Answer<FencedLaunch>> reply) {
    const std::optional<FiredFaults> fired_faults =
        injector_->begin_call(schedule_, generation_, {Call::kExecute, call_target_, request.origin, true});
    if (!fired_faults) return DriverStatus::kDeadObject;

    if (!*fired_faults && !schedule_.has_faults(Call::kFence) && !schedule_.serves_stale_outputs()) {
      return target.execute_fenced(request, std::move(reply));
    }
    return injector_->intercept<FencedLaunch>(
        *fired_faults, request.origin, std::move(reply),
        {.launch = [&](auto relay) { return target.execute_fenced(request, std::move(relay)); },
         .modify = [this, &request,
                    at_launch = *fired_faults](auto& answer) { launched(request, at_launch, answer.value); },
         .hang = [&](auto late) { hang(request.origin, std::move(late)); }});
  }

 private:
  DriverStatus intercept_execution(const FiredFaults& fired_faults, const ExecuteRequest& request,
                                   Reply<Answer<ExecutionResult>> reply,
                                   std::function<DriverStatus(Reply<Answer<ExecutionResult>>)> launch) {
    Injector::InterceptedCall<ExecutionResult> call{.launch = std::move(launch)};
    call.modify = [this, &request, fired_faults](Answer<ExecutionResult>& answer) {
      corrupter_.after_success(request, answer.value.shapes, fired_faults);
      if (fired_faults.is(Malformed::kBadShapes)) answer.value.shapes = impossible_shapes(*model(), request);
      if (fired_faults.is(Malformed::kBadTiming)) answer.value.timing = kImpossibleTiming;
    };
    call.hang = [&](auto late) { hang(request.origin, std::move(late)); };
    if (const Fail* fail = fired_faults.as<Fail>();
        fail != nullptr && fail->status == DriverStatus::kOutputInsufficientSize) {
      call.failed_value.shapes = insufficient_shapes(*model(), request);
    }
    return injector_->intercept(fired_faults, request.origin, std::move(reply), std::move(call));
  }

  template <class T>
  void hang(const Origin& origin, Reply<Answer<T>> reply) {
    injector_->hardware()->hang(origin, priority_, [reply = std::move(reply)](DriverStatus status) {
      reply({status, {}, "it hung until the watchdog reset the device"});
    });
  }

  // A successful fenced launch also counts as a `fence` call. Faults on that call act when the fence would
  // have signalled.
  void launched(const FencedRequest& request, const FiredFaults& at_launch, FencedLaunch& launch) {
    if (!launch.query) return;
    FiredFaults at_fence = schedule_.consult({Call::kFence, call_target_, request.origin});
    // Stalling the running step keeps its own slot held. A new hanging step would have to queue behind other
    // steps.
    if (at_fence.as<Hang>() != nullptr && injector_->hardware()->stall(request)) at_fence = {};

    const ProxyFence proxy;
    const bool bad_timing = at_launch.is(Malformed::kBadTiming) || at_fence.is(Malformed::kBadTiming);
    // The device owns the fence, and the fence's waiters own the query. The query holds a weak pointer to
    // avoid a cycle.
    launch.query = [owner = std::weak_ptr(injector_), generation = generation_, failure = proxy.failure,
                    bad_timing, query = std::move(launch.query)] {
      const std::shared_ptr<Injector> injector = owner.lock();
      if (!injector || !injector->is_alive(generation))
        return Answer<FencedTiming>{DriverStatus::kDeadObject};
      Answer<FencedTiming> answer = *failure ? **failure : query();
      if (bad_timing) answer.value = {kImpossibleTiming, kImpossibleTiming};
      return answer;
    };

    const SharedFence real = std::exchange(launch.fence, proxy.fence);
    auto on_end = [this, injector = injector_.get(), generation = generation_, &request, at_launch, at_fence,
                   proxy, fence = real.get()] {
      if (!injector->is_alive(generation)) return;
      const bool clean = fence == nullptr || fence->state() == Fence::State::kSignalled;
      if (clean)
        corrupter_.after_success(request, {}, at_launch.as<Corrupt>() != nullptr ? at_launch : at_fence);
      injector->after(at_fence.delay, [this, at_fence, proxy, clean, origin = request.origin] {
        end_fence(at_fence, origin, proxy, clean);
      });
    };
    if (real) {
      real->on_signal(std::move(on_end));
    } else {
      on_end();
    }
  }

  // Applies the faults of the `fence` call, and signals the proxy unless they prevent it. `clean` is true if
  // the driver's own work succeeded.
  void end_fence(const FiredFaults& fired_faults, const Origin& origin, const ProxyFence& proxy, bool clean) {
    if (const Crash* crash = fired_faults.as<Crash>()) {
      injector_->crash(*crash, origin);
    } else if (fired_faults.as<Hang>() != nullptr) {
      hang<FencedTiming>(origin, [proxy](auto answer) { proxy.fail(std::move(answer)); });
    } else if (auto injected = Injector::refusal<FencedTiming>(fired_faults)) {
      proxy.fail(std::move(*injected));
    } else {
      if (clean && fired_faults.is(Corrupt::kSilentFailure))
        *proxy.failure = {DriverStatus::kGeneralFailure, {}, "the work failed, but its fence signalled"};
      proxy.fence->signal(clean ? Fence::State::kSignalled : Fence::State::kError);
    }
  }

  std::shared_ptr<Injector> injector_;
  FaultSchedule& schedule_;
  Injector::Generation generation_;
  CallTarget call_target_;
  Priority priority_;
  OutputCorrupter corrupter_;
};

class FaultyModel::FaultyBurst final : public DeviceBurst {
 public:
  FaultyBurst(std::shared_ptr<Step> step, std::shared_ptr<DeviceBurst> inner)
      : step_(std::move(step)), inner_(std::move(inner)) {}

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return step_->execute(*inner_, request, std::move(reply));
  }

 private:
  std::shared_ptr<Step> step_;
  std::shared_ptr<DeviceBurst> inner_;
};

FaultyModel::FaultyModel(std::shared_ptr<Injector> injector, FaultSchedule& schedule,
                         const PrepareRequest& request, std::shared_ptr<PreparedModel> inner)
    : FaultyModel(std::make_shared<Step>(std::move(injector), schedule, request), std::move(inner)) {}

FaultyModel::FaultyModel(std::shared_ptr<Step> step, std::shared_ptr<PreparedModel> inner)
    : step_(std::move(step)), inner_(std::move(inner)) {}

const SharedModel& FaultyModel::model() const { return step_->model(); }

DriverStatus FaultyModel::execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) {
  return step_->execute(*inner_, request, std::move(reply));
}

DriverStatus FaultyModel::execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) {
  return step_->execute_fenced(*inner_, request, std::move(reply));
}

Answer<std::shared_ptr<DeviceBurst>> FaultyModel::create_burst() {
  if (!step_->alive()) return {DriverStatus::kDeadObject};
  Answer<std::shared_ptr<DeviceBurst>> answer = inner_->create_burst();
  if (answer.value) answer.value = std::make_shared<FaultyBurst>(step_, std::move(answer.value));
  return answer;
}

Answer<std::shared_ptr<PreparedModel>> FaultyModel::create_reusable(const ExecuteRequest& request) {
  if (!step_->alive()) return {DriverStatus::kDeadObject};
  Answer<std::shared_ptr<PreparedModel>> answer = inner_->create_reusable(request);
  if (answer.value) answer.value = std::make_shared<FaultyModel>(FaultyModel(step_, std::move(answer.value)));
  return answer;
}

}  // namespace nnemu
