#include "runtime/device/connection.h"

#include <utility>
#include "runtime/device/driver_call.h"
#include "runtime/device/reply_checks.h"
#include "runtime/model/slice.h"

namespace nnemu {
namespace {

bool is_same_driver(const DeviceProperties& a, const DeviceProperties& b) {
  return a.name == b.name && a.version == b.version && a.feature_level == b.feature_level &&
         a.type == b.type && a.extensions == b.extensions && a.performance == b.performance;
}

constexpr auto kNoCheck = [](auto&) {};
constexpr const char* kDisabled = "it restarted as a different driver, and stays disabled";

// The prepared model or buffer that a disabled device returns. Creating it succeeds, but every use fails.
class Unusable final : public PreparedModel, public DeviceBuffer {
 public:
  static constexpr DriverStatus kFailure = DriverStatus::kGeneralFailure;

  DriverStatus execute(const ExecuteRequest&, Reply<Answer<ExecutionResult>>) override { return kFailure; }
  DriverStatus execute_fenced(const FencedRequest&, Reply<Answer<FencedLaunch>>) override { return kFailure; }
  Answer<std::shared_ptr<DeviceBurst>> create_burst() override { return {kFailure}; }
  Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest&) override {
    return {kFailure};
  }
  BufferToken token() const override { return BufferToken{0xffffffff}; }
  DriverStatus copy_to(std::span<std::byte>, Reply<Answer<Nothing>>) override { return kFailure; }
  DriverStatus copy_from(std::span<const std::byte>, const Dimensions&, Reply<Answer<Nothing>>) override {
    return kFailure;
  }
};

}  // namespace

Connection::Connection(DeviceIndex index, std::shared_ptr<Device> device, bool is_cpu, Scheduler& scheduler,
                       RuntimeObserver& observer)
    : index_(index),
      device_(std::move(device)),
      is_cpu_(is_cpu),
      scheduler_(scheduler),
      observer_(observer) {}

Status Connection::connect() {
  Answer<DeviceProperties> answer = query_properties();
  properties_ = std::move(answer.value);
  if (answer.status == DriverStatus::kNone) return {};
  return failure(to_result_code(answer.status), "a driver failed to connect with {}{}{}",
                 name_of(answer.status), answer.reason.empty() ? "" : ": ", answer.reason);
}

Answer<DeviceProperties> Connection::query_properties() {
  Answer<DeviceProperties> answer{DriverStatus::kInvalidArgument, {}, "there is no driver"};
  if (device_) answer = device_->connect([this] { driver_died(); });
  answer.status = normalized(answer.status);
  if (answer.status == DriverStatus::kNone) {
    answer.value = restricted_to_feature_level(std::move(answer.value));
    if (const Status valid = validate(answer.value); !valid.ok()) {
      answer = {to_driver_status(valid.code()), {}, std::string(valid.message())};
    }
  }
  report({Call::kConnect, scheduler_.now()}, answer.status, answer.reason);
  return answer;
}

DriverStatus Connection::reconnect() {
  const Answer<DeviceProperties> answer = query_properties();
  if (answer.status != DriverStatus::kNone) return DriverStatus::kDeadObject;
  ++reconnections_;
  disabled_ = !is_same_driver(answer.value, properties_);
  return DriverStatus::kNone;
}

void Connection::driver_died() {
  ++deaths_;
  for (PendingCalls::Waiter* waiter : pending_.take_all()) waiter->driver_died();
}

void Connection::report(const PendingCall& call, DriverStatus status, std::string_view reason) {
  observer_.call_ended({index_, call.call, status, reason, call.began, scheduler_.now(), call.origin});
}

Status Connection::to_status(Call call, DriverStatus status, std::string_view reason) const {
  if (status == DriverStatus::kNone) return {};
  return failure(to_result_code(status), "{} on {} failed with {}{}{}", name_of(call), name(),
                 name_of(status), reason.empty() ? "" : ": ", reason);
}

template <class T, class Launch, class Check>
Task<Result<T>> Connection::call(Call kind, Origin origin, Launch launch, Check check) {
  DriverCall<T> call(pending_, scheduler_, kind, origin);
  call.launched(launch(call.reply()));
  Answer<T>& answer = co_await call;
  check(answer);
  report(call.pending, answer.status, answer.reason);
  if (answer.status != DriverStatus::kNone) co_return to_status(kind, answer.status, answer.reason);
  co_return std::move(answer.value);
}

template <class T, class Launch, class Check>
Task<Result<T>> Connection::call_with_recovery(Call kind, Origin origin, Launch launch, Check check) {
  const std::uint64_t reconnections = reconnections_;
  Result<T> first = co_await call<T>(kind, origin, launch, check);
  if (first.status().code() != ResultCode::kDeadObject) co_return first;

  // Only wait() waits for the driver to restart. Any other call fails if the driver is not running again yet.
  if (kind == Call::kWait) {
    DriverCall<Nothing> restart(pending_, scheduler_, kind, origin);
    device_->when_running([reply = restart.reply()] { reply({}); });
    co_await restart;
  }
  // Calls that were interrupted by the same driver death share one reconnection.
  if (reconnections == reconnections_ && reconnect() != DriverStatus::kNone) co_return first;
  if (disabled_) co_return to_status(kind, DriverStatus::kGeneralFailure, kDisabled);
  co_return co_await call<T>(kind, origin, launch, check);
}

Task<Status> Connection::wait() {
  if (disabled_) co_return to_status(Call::kWait, DriverStatus::kGeneralFailure, kDisabled);
  const auto launch = [this](auto reply) { return device_->wait(std::move(reply)); };
  const Origin no_client;
  const Result<Nothing> answer =
      co_await call_with_recovery<Nothing>(Call::kWait, no_client, launch, kNoCheck);
  co_return answer.status();
}

Task<Result<std::vector<bool>>> Connection::supported_operations(SharedModel model, Origin origin) {
  std::vector<bool> supported(model->operations.size());
  if (disabled_) co_return to_status(Call::kSupportedOperations, DriverStatus::kGeneralFailure, kDisabled);
  // The CPU is asked about the whole model, including operations that are beyond every feature level.
  const ModelSlice slice = is_cpu_ ? ModelSlice{model} : slice_to_level(model, level());
  if (!slice.model) co_return supported;

  const auto launch = [&](auto reply) {
    return device_->supported_operations(slice.model, std::move(reply));
  };
  const auto check = [&](Answer<std::vector<bool>>& answer) {
    require(answer, answer.value.size() == slice.model->operations.size(),
            "its answer has the wrong number of operations");
  };
  auto answer =
      co_await call_with_recovery<std::vector<bool>>(Call::kSupportedOperations, origin, launch, check);
  if (!answer.ok() || slice.model == model) co_return answer;
  for (const OperationIndex index : slice.origins.indices()) {
    supported[position(slice.origins[index])] = (*answer)[position(index)];
  }
  co_return supported;
}

Task<Result<std::shared_ptr<PreparedModel>>> Connection::prepare(PrepareRequest request) {
  return prepare(Call::kPrepare, std::move(request));
}

Task<Result<std::shared_ptr<PreparedModel>>> Connection::prepare_from_cache(PrepareRequest request) {
  return prepare(Call::kPrepareFromCache, std::move(request));
}

Task<Result<std::shared_ptr<PreparedModel>>> Connection::prepare(Call kind, PrepareRequest request) {
  using Prepared = std::shared_ptr<PreparedModel>;
  if (disabled_) co_return Prepared(std::make_shared<Unusable>());
  if (request.preference < Preference::kLowPower) {
    co_return op_failed("the preference {} is invalid", static_cast<int>(request.preference));
  }
  if (kind == Call::kPrepareFromCache && level() < FeatureLevel::k3) {
    co_return op_failed("{} is below feature level 3, and has no cache", name());
  }
  if (level() < FeatureLevel::k8) request.attributes = {};
  if (level() < FeatureLevel::k4) {
    request.priority = Priority::kMedium;
    request.deadline.reset();
  }
  if (level() < FeatureLevel::k2) request.preference = Preference::kFastSingleAnswer;

  const auto launch = [&](auto reply) {
    return kind == Call::kPrepare ? device_->prepare(request, std::move(reply))
                                  : device_->prepare_from_cache(request, std::move(reply));
  };
  const auto check = [](Answer<Prepared>& answer) { require(answer, answer.value != nullptr, kNullResult); };
  co_return co_await call_with_recovery<Prepared>(kind, request.origin, launch, check);
}

Task<Result<std::shared_ptr<DeviceBuffer>>> Connection::allocate(AllocateRequest request) {
  using Buffer = std::shared_ptr<DeviceBuffer>;
  if (disabled_) co_return Buffer(std::make_shared<Unusable>());
  if (level() < FeatureLevel::k4)
    co_return op_failed("{} is below feature level 4, and cannot allocate", name());
  const auto launch = [&](auto reply) { return device_->allocate(request, std::move(reply)); };
  const auto check = [](Answer<Buffer>& answer) {
    require(answer, answer.value != nullptr, kNullResult);
    require(answer, answer.value && answer.value->token() != BufferToken::kNone,
            "its buffer has the token 0");
  };
  co_return co_await call_with_recovery<Buffer>(Call::kAllocate, request.origin, launch, check);
}

Task<Status> Connection::copy_to(DeviceBuffer& buffer, std::span<std::byte> destination) {
  const auto launch = [&](auto reply) { return buffer.copy_to(destination, std::move(reply)); };
  const Origin no_client;
  const Result<Nothing> answer = co_await call<Nothing>(Call::kCopy, no_client, launch, kNoCheck);
  co_return answer.status();
}

Task<Status> Connection::copy_from(DeviceBuffer& buffer, std::span<const std::byte> source,
                                   const Dimensions& dimensions) {
  const auto launch = [&](auto reply) { return buffer.copy_from(source, dimensions, std::move(reply)); };
  const Origin no_client;
  const Result<Nothing> answer = co_await call<Nothing>(Call::kCopy, no_client, launch, kNoCheck);
  co_return answer.status();
}

void Connection::remove_unsupported_options(ExecuteRequest& request) const {
  if (level() >= FeatureLevel::k8) return;
  request.attributes = {};
  if (level() >= FeatureLevel::k4) return;
  request.deadline.reset();
  request.loop_timeout = kDefaultLoopTimeout;
  if (level() < FeatureLevel::k3) request.measure_timing = false;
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
  remove_unsupported_options(request);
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
    Answer<FencedTiming> completion = query();
    completion.status = normalized(completion.status);
    require(completion, is_possible(completion.value.launched) && is_possible(completion.value.fenced),
            kImpossibleTiming);
    round_for_level(completion.value.launched, level());
    round_for_level(completion.value.fenced, level());
    return completion;
  };
  if (launch.fence) watch(launch.fence, request.origin, launch.query);
  co_return launch;
}

void Connection::watch(const SharedFence& fence, const Origin& origin,
                       std::function<Answer<FencedTiming>()> query) {
  const auto entry = fences_.emplace(fences_.end());
  entry->pending = {Call::kFence, scheduler_.now(), origin};
  entry->connection = this;
  entry->fence = fence;
  fence->on_signal([this, entry, ticket = pending_.add(*entry), query = std::move(query)] {
    pending_.take(ticket);
    Answer<FencedTiming> completion;
    if (entry->fence->state() == Fence::State::kError) {
      completion = query();
      require(completion, false, "its fence ended in error");
    }
    report(entry->pending, completion.status, completion.reason);
    fences_.erase(entry);
  });
}

void Connection::FenceWatch::driver_died() {
  connection->scheduler_.schedule({}, [orphaned = fence] { orphaned->signal(Fence::State::kError); });
}

}  // namespace nnemu
