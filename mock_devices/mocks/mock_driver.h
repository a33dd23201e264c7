#pragma once

#include <memory>

#include "runtime/device/device.h"

namespace nnemu::mock {

class Puppeteer;

// The driver that the runtime sees. It, and each object that it makes, asks a mock about every call.
class MockDriver final : public Device {
 public:
  // A world takes its drivers before it exists, so this comes afterwards, and before any call.
  void attach(std::shared_ptr<Puppeteer> puppeteer) { puppeteer_ = std::move(puppeteer); }
  Puppeteer& puppeteer() { return *puppeteer_; }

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
  std::shared_ptr<Puppeteer> puppeteer_;
};

}  // namespace nnemu::mock
