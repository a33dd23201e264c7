#pragma once

#include <memory>

#include "runtime/device/device.h"

namespace nnemu::mock {

class MockResponseApplier;

// The driver that the runtime sees. It calls a mock for every call, and so does each object that it creates.
class MockDriver final : public Device {
 public:
  // The applier needs the World, whose constructor needs the drivers, so it is attached afterwards, before
  // any call.
  void attach(std::shared_ptr<MockResponseApplier> applier) { applier_ = std::move(applier); }
  MockResponseApplier& applier() { return *applier_; }

  Answer<DeviceProperties> connect(std::function<void()> on_death) override;
  void when_running(std::function<void()> callback) override;
  DriverStatus wait(Reply<Answer<Nothing>> reply) override;
  DriverStatus supported_operations(const SharedModel& model,
                                    Reply<Answer<std::vector<bool>>> reply) override;
  DriverStatus prepare(const PrepareRequest& request,
                       Reply<Answer<std::shared_ptr<PreparedModel>>> reply) override;
  DriverStatus prepare_from_cache(const PrepareRequest& request,
                                  Reply<Answer<std::shared_ptr<PreparedModel>>> reply) override;
  DriverStatus allocate(const AllocateRequest& request,
                        Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) override;

 private:
  std::shared_ptr<MockResponseApplier> applier_;
};

}  // namespace nnemu::mock
