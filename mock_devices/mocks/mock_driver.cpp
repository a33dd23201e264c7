#include "mock_devices/mocks/mock_driver.h"

#include <utility>

#include "mock_devices/mocks/response_applier.h"

namespace nnemu::mock {
namespace {

// Returns a response that wraps the object which the driver creates, so that calls on that object reach the
// mocks too. This is the first edit, so the test's own edits see the wrapped object.
template <class Wrapper, class Object>
Response<std::shared_ptr<Object>> wrapping_response(MockResponseApplier& applier) {
  Response<std::shared_ptr<Object>> response;
  response.edits.emplace_back([&applier](Answer<std::shared_ptr<Object>>& answer) {
    if (answer.value) answer.value = std::make_shared<Wrapper>(applier, std::move(answer.value));
  });
  return response;
}

// `mock` and `target` both belong to a prepared model, or both to a burst.
DriverStatus execute_on(MockResponseApplier& applier, auto& mock, auto& target, const ExecuteRequest& request,
                        Reply<Answer<ExecutionResult>> reply) {
  Response<ExecutionResult> response;
  mock.execute(request, response);
  return applier.apply<ExecutionResult>(Call::kExecute, response, std::move(reply), [&](auto relay) {
    return target.execute(request, std::move(relay));
  });
}

class MockedBurst final : public DeviceBurst {
 public:
  MockedBurst(MockResponseApplier& applier, std::shared_ptr<DeviceBurst> inner)
      : applier_(applier), inner_(std::move(inner)) {}

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return execute_on(applier_, applier_.mocks().burst, *inner_, request, std::move(reply));
  }

 private:
  MockResponseApplier& applier_;
  std::shared_ptr<DeviceBurst> inner_;
};

void mock_fence_query(MockResponseApplier& applier, FencedLaunch& launch) {
  if (!launch.query) return;
  launch.query = [&applier, query = std::move(launch.query)] {
    Response<FencedTiming> response;
    applier.mocks().model.query_fence(response);
    return applier.apply_immediately(response, query);
  };
}

// If the response has a latch, this replaces the launch's fence with one that signals only after the real
// fence has signalled and the latch has released it.
void hold_fence(MockResponseApplier& applier, const ResponseBase& response, FencedLaunch& launch) {
  if (!response.latch || !launch.fence) return;
  const SharedFence real = std::exchange(launch.fence, std::make_shared<Fence>());
  real->on_signal([&applier, response, signalled = real.get(), held = launch.fence] {
    applier.deliver_when_released(response, [held, state = signalled->state()] { held->signal(state); });
  });
}

class MockedModel final : public PreparedModel {
 public:
  MockedModel(MockResponseApplier& applier, std::shared_ptr<PreparedModel> inner)
      : applier_(applier), mock_(applier.mocks().model), inner_(std::move(inner)) {}

  const std::shared_ptr<PreparedModel>& inner() const { return inner_; }

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return execute_on(applier_, mock_, *inner_, request, std::move(reply));
  }

  DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) override {
    const auto at_fence = std::make_shared<Response<Nothing>>();
    applier_.expect_fence(request.origin, at_fence);
    Response<FencedLaunch> response;
    response.edits.emplace_back([&applier = applier_, at_fence](Answer<FencedLaunch>& answer) {
      mock_fence_query(applier, answer.value);
      hold_fence(applier, *at_fence, answer.value);
    });
    mock_.execute_fenced(request, response);
    return applier_.apply<FencedLaunch>(Call::kExecute, response, std::move(reply), [&](auto relay) {
      return inner_->execute_fenced(request, std::move(relay));
    });
  }

  Answer<std::shared_ptr<DeviceBurst>> create_burst() override {
    auto response = wrapping_response<MockedBurst, DeviceBurst>(applier_);
    mock_.create_burst(response);
    return applier_.apply_immediately<std::shared_ptr<DeviceBurst>>(response,
                                                                    [&] { return inner_->create_burst(); });
  }

  Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest& request) override {
    auto response = wrapping_response<MockedModel, PreparedModel>(applier_);
    mock_.create_reusable(request, response);
    return applier_.apply_immediately<std::shared_ptr<PreparedModel>>(
        response, [&] { return inner_->create_reusable(request); });
  }

 private:
  MockResponseApplier& applier_;
  MockPreparedModel& mock_;
  std::shared_ptr<PreparedModel> inner_;
};

class MockedBuffer final : public DeviceBuffer {
 public:
  MockedBuffer(MockResponseApplier& applier, std::shared_ptr<DeviceBuffer> inner)
      : applier_(applier), inner_(std::move(inner)) {}

  BufferToken token() const override { return inner_->token(); }

  DriverStatus copy_to(std::span<std::byte> destination, Reply<Answer<Nothing>> reply) override {
    Response<Nothing> response;
    applier_.mocks().buffer.copy_to(response);
    return applier_.apply<Nothing>(Call::kCopy, response, std::move(reply), [&](auto relay) {
      return inner_->copy_to(destination, std::move(relay));
    });
  }

  DriverStatus copy_from(std::span<const std::byte> source, const Dimensions& dimensions,
                         Reply<Answer<Nothing>> reply) override {
    Response<Nothing> response;
    applier_.mocks().buffer.copy_from(response);
    return applier_.apply<Nothing>(Call::kCopy, response, std::move(reply), [&](auto relay) {
      return inner_->copy_from(source, dimensions, std::move(relay));
    });
  }

 private:
  MockResponseApplier& applier_;
  std::shared_ptr<DeviceBuffer> inner_;
};

}  // namespace

Answer<DeviceProperties> MockDriver::connect(std::function<void()> on_death) {
  Response<DeviceProperties> response;
  applier_->mocks().connect(response);
  return applier_->apply_immediately<DeviceProperties>(response,
                                                       [&] { return applier_->device().connect(on_death); });
}

void MockDriver::when_running(std::function<void()> callback) {
  applier_->device().when_running(std::move(callback));
}

DriverStatus MockDriver::wait(Reply<Answer<Nothing>> reply) {
  Response<Nothing> response;
  applier_->mocks().wait(response);
  return applier_->apply<Nothing>(Call::kWait, response, std::move(reply),
                                  [&](auto relay) { return applier_->device().wait(std::move(relay)); });
}

DriverStatus MockDriver::supported_operations(const SharedModel& model,
                                              Reply<Answer<std::vector<bool>>> reply) {
  Response<std::vector<bool>> response;
  applier_->mocks().supported_operations(*model, response);
  return applier_->apply<std::vector<bool>>(
      Call::kSupportedOperations, response, std::move(reply),
      [&](auto relay) { return applier_->device().supported_operations(model, std::move(relay)); });
}

DriverStatus MockDriver::prepare(const PrepareRequest& request,
                                 Reply<Answer<std::shared_ptr<PreparedModel>>> reply) {
  auto response = wrapping_response<MockedModel, PreparedModel>(*applier_);
  applier_->mocks().prepare(request, response);
  return applier_->apply<std::shared_ptr<PreparedModel>>(
      Call::kPrepare, response, std::move(reply),
      [&](auto relay) { return applier_->device().prepare(request, std::move(relay)); });
}

DriverStatus MockDriver::prepare_from_cache(const PrepareRequest& request,
                                            Reply<Answer<std::shared_ptr<PreparedModel>>> reply) {
  auto response = wrapping_response<MockedModel, PreparedModel>(*applier_);
  applier_->mocks().prepare_from_cache(request, response);
  return applier_->apply<std::shared_ptr<PreparedModel>>(
      Call::kPrepareFromCache, response, std::move(reply),
      [&](auto relay) { return applier_->device().prepare_from_cache(request, std::move(relay)); });
}

DriverStatus MockDriver::allocate(const AllocateRequest& request,
                                  Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) {
  auto response = wrapping_response<MockedBuffer, DeviceBuffer>(*applier_);
  applier_->mocks().allocate(request, response);
  // The virtual device must be given its own prepared models, and not their wrappers. It copies the request.
  AllocateRequest own = request;
  for (BufferRole& role : own.roles) {
    if (const auto front = std::dynamic_pointer_cast<MockedModel>(role.model)) role.model = front->inner();
  }
  return applier_->apply<std::shared_ptr<DeviceBuffer>>(
      Call::kAllocate, response, std::move(reply),
      [&](auto relay) { return applier_->device().allocate(own, std::move(relay)); });
}

}  // namespace nnemu::mock
