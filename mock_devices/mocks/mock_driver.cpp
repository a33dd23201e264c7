#include "mock_devices/mocks/mock_driver.h"

#include <utility>

#include "mock_devices/mocks/puppeteer.h"

namespace nnemu::mock {
namespace {

// What the driver makes is handed on with a mock in front. This is the first edit, so a test's see the
// result.
template <class Front, class Object>
Response<std::shared_ptr<Object>> response_behind(Puppeteer& puppeteer) {
  Response<std::shared_ptr<Object>> response;
  response.edits.emplace_back([&puppeteer](Answer<std::shared_ptr<Object>>& answer) {
    if (answer.value) answer.value = std::make_shared<Front>(puppeteer, std::move(answer.value));
  });
  return response;
}

// `mock` and `target` are both of a prepared model, or both of a burst.
DriverStatus execute_on(Puppeteer& puppeteer, auto& mock, auto& target, const ExecuteRequest& request,
                        Reply<Answer<ExecutionResult>> reply) {
  Response<ExecutionResult> response;
  mock.execute(request, response);
  return puppeteer.carry_out<ExecutionResult>(Call::kExecute, response, std::move(reply), [&](auto relay) {
    return target.execute(request, std::move(relay));
  });
}

class BurstFront final : public DeviceBurst {
 public:
  BurstFront(Puppeteer& puppeteer, std::shared_ptr<DeviceBurst> inner)
      : puppeteer_(puppeteer), inner_(std::move(inner)) {}

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return execute_on(puppeteer_, puppeteer_.mocks().burst, *inner_, request, std::move(reply));
  }

 private:
  Puppeteer& puppeteer_;
  std::shared_ptr<DeviceBurst> inner_;
};

void put_mock_before_query(Puppeteer& puppeteer, FencedLaunch& launch) {
  if (!launch.query) return;
  launch.query = [&puppeteer, query = std::move(launch.query)] {
    Response<FencedTiming> response;
    puppeteer.mocks().model.query_fence(response);
    return puppeteer.answer_at_once(response, query);
  };
}

void hold_fence(Puppeteer& puppeteer, const Deviation& deviation, FencedLaunch& launch) {
  if (!deviation.latch || !launch.fence) return;
  const SharedFence real = std::exchange(launch.fence, std::make_shared<Fence>());
  real->on_signal([&puppeteer, deviation, signalled = real.get(), held = launch.fence] {
    puppeteer.pass(deviation, [held, state = signalled->state()] { held->signal(state); });
  });
}

class ModelFront final : public PreparedModel {
 public:
  ModelFront(Puppeteer& puppeteer, std::shared_ptr<PreparedModel> inner)
      : puppeteer_(puppeteer), mock_(puppeteer.mocks().model), inner_(std::move(inner)) {}

  const std::shared_ptr<PreparedModel>& inner() const { return inner_; }

  DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) override {
    return execute_on(puppeteer_, mock_, *inner_, request, std::move(reply));
  }

  DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) override {
    const auto at_fence = std::make_shared<Response<Nothing>>();
    puppeteer_.expect_fence(request.origin, at_fence);
    Response<FencedLaunch> response;
    response.edits.emplace_back([&puppeteer = puppeteer_, at_fence](Answer<FencedLaunch>& answer) {
      put_mock_before_query(puppeteer, answer.value);
      hold_fence(puppeteer, *at_fence, answer.value);
    });
    mock_.execute_fenced(request, response);
    return puppeteer_.carry_out<FencedLaunch>(Call::kExecute, response, std::move(reply), [&](auto relay) {
      return inner_->execute_fenced(request, std::move(relay));
    });
  }

  Answer<std::shared_ptr<DeviceBurst>> create_burst() override {
    auto response = response_behind<BurstFront, DeviceBurst>(puppeteer_);
    mock_.create_burst(response);
    return puppeteer_.answer_at_once<std::shared_ptr<DeviceBurst>>(response,
                                                                   [&] { return inner_->create_burst(); });
  }

  Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest& request) override {
    auto response = response_behind<ModelFront, PreparedModel>(puppeteer_);
    mock_.create_reusable(request, response);
    return puppeteer_.answer_at_once<std::shared_ptr<PreparedModel>>(
        response, [&] { return inner_->create_reusable(request); });
  }

 private:
  Puppeteer& puppeteer_;
  MockPreparedModel& mock_;
  std::shared_ptr<PreparedModel> inner_;
};

class BufferFront final : public DeviceBuffer {
 public:
  BufferFront(Puppeteer& puppeteer, std::shared_ptr<DeviceBuffer> inner)
      : puppeteer_(puppeteer), inner_(std::move(inner)) {}

  BufferToken token() const override { return inner_->token(); }

  DriverStatus copy_to(std::span<std::byte> destination, Reply<Answer<Nothing>> reply) override {
    Response<Nothing> response;
    puppeteer_.mocks().buffer.copy_to(response);
    return puppeteer_.carry_out<Nothing>(Call::kCopy, response, std::move(reply), [&](auto relay) {
      return inner_->copy_to(destination, std::move(relay));
    });
  }

  DriverStatus copy_from(std::span<const std::byte> source, const Dimensions& dimensions,
                         Reply<Answer<Nothing>> reply) override {
    Response<Nothing> response;
    puppeteer_.mocks().buffer.copy_from(response);
    return puppeteer_.carry_out<Nothing>(Call::kCopy, response, std::move(reply), [&](auto relay) {
      return inner_->copy_from(source, dimensions, std::move(relay));
    });
  }

 private:
  Puppeteer& puppeteer_;
  std::shared_ptr<DeviceBuffer> inner_;
};

}  // namespace

Answer<DeviceProperties> MockDriver::connect(std::function<void()> on_death) {
  Response<DeviceProperties> response;
  puppeteer_->mocks().connect(response);
  return puppeteer_->answer_at_once<DeviceProperties>(response,
                                                      [&] { return puppeteer_->device().connect(on_death); });
}

void MockDriver::when_running(std::function<void()> callback) {
  puppeteer_->device().when_running(std::move(callback));
}

DriverStatus MockDriver::wait(Reply<Answer<Nothing>> reply) {
  Response<Nothing> response;
  puppeteer_->mocks().wait(response);
  return puppeteer_->carry_out<Nothing>(Call::kWait, response, std::move(reply), [&](auto relay) {
    return puppeteer_->device().wait(std::move(relay));
  });
}

DriverStatus MockDriver::supported_operations(const SharedModel& model,
                                              Reply<Answer<std::vector<bool>>> reply) {
  Response<std::vector<bool>> response;
  puppeteer_->mocks().supported_operations(*model, response);
  return puppeteer_->carry_out<std::vector<bool>>(
      Call::kSupportedOperations, response, std::move(reply),
      [&](auto relay) { return puppeteer_->device().supported_operations(model, std::move(relay)); });
}

DriverStatus MockDriver::prepare(const PrepareRequest& request,
                                 Reply<Answer<std::shared_ptr<PreparedModel>>> reply) {
  auto response = response_behind<ModelFront, PreparedModel>(*puppeteer_);
  puppeteer_->mocks().prepare(request, response);
  return puppeteer_->carry_out<std::shared_ptr<PreparedModel>>(
      Call::kPrepare, response, std::move(reply),
      [&](auto relay) { return puppeteer_->device().prepare(request, std::move(relay)); });
}

DriverStatus MockDriver::prepare_from_cache(const PrepareRequest& request,
                                            Reply<Answer<std::shared_ptr<PreparedModel>>> reply) {
  auto response = response_behind<ModelFront, PreparedModel>(*puppeteer_);
  puppeteer_->mocks().prepare_from_cache(request, response);
  return puppeteer_->carry_out<std::shared_ptr<PreparedModel>>(
      Call::kPrepareFromCache, response, std::move(reply),
      [&](auto relay) { return puppeteer_->device().prepare_from_cache(request, std::move(relay)); });
}

DriverStatus MockDriver::allocate(const AllocateRequest& request,
                                  Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) {
  auto response = response_behind<BufferFront, DeviceBuffer>(*puppeteer_);
  puppeteer_->mocks().allocate(request, response);
  // The device behind must see its own prepared models. It takes a copy of the request.
  AllocateRequest own = request;
  for (BufferRole& role : own.roles) {
    if (const auto front = std::dynamic_pointer_cast<ModelFront>(role.model)) role.model = front->inner();
  }
  return puppeteer_->carry_out<std::shared_ptr<DeviceBuffer>>(
      Call::kAllocate, response, std::move(reply),
      [&](auto relay) { return puppeteer_->device().allocate(own, std::move(relay)); });
}

}  // namespace nnemu::mock
