#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include "emulator/scenario/fault_spec.h"
#include "mock_devices/mocks/latch.h"
#include "runtime/device/device.h"

// A driver's objects are created while the code under test runs, which is too late for a test to set
// expectations on them. So one mock represents all of a device's prepared models, one all its bursts and one
// all its buffers.
//
// A mocked method does not return an answer. Its action records in the Response how the answer should differ
// from that of a working device. With no action, the call succeeds.
namespace nnemu::mock {

// Describes how one call should differ from that of a working device. Actions add to it, and the mock driver
// then applies it. If no action changes it, the call succeeds.
struct ResponseBase {
  // If this is set, the call itself returns this status.
  std::optional<DriverStatus> launch_error;
  // Any number of delays, which add up, and at most one other effect.
  std::vector<Effect> effects;
  // If this is set, the answer waits until the latch releases it.
  std::optional<Latch> latch;
  // Failure messages point to the last action that changed the response.
  std::source_location where;
};

// The last argument of every mocked method. T is the type that a successful answer holds.
template <class T>
struct Response : ResponseBase {
  // Functions that change the answer, in order, before it is passed back to the runtime.
  std::vector<std::function<void(Answer<T>&)>> edits;

  void edit(Answer<T>& answer) const {
    for (const auto& change : edits) change(answer);
  }
};

class MockPreparedModel {
 public:
  MockPreparedModel();
  ~MockPreparedModel();

  MOCK_METHOD(void, execute, (const ExecuteRequest&, Response<ExecutionResult>&));
  // Fenced work calls execute_fenced to launch, then fence if the launch succeeded, and then query_fence for
  // each query of its status or timing.
  MOCK_METHOD(void, execute_fenced, (const FencedRequest&, Response<FencedLaunch>&));
  MOCK_METHOD(void, fence, (Response<Nothing>&));
  MOCK_METHOD(void, query_fence, (Response<FencedTiming>&));
  MOCK_METHOD(void, create_burst, (Response<std::shared_ptr<DeviceBurst>>&));
  MOCK_METHOD(void, create_reusable, (const ExecuteRequest&, Response<std::shared_ptr<PreparedModel>>&));
};

class MockBurst {
 public:
  MockBurst();
  ~MockBurst();

  MOCK_METHOD(void, execute, (const ExecuteRequest&, Response<ExecutionResult>&));
};

class MockBuffer {
 public:
  MockBuffer();
  ~MockBuffer();

  MOCK_METHOD(void, copy_to, (Response<Nothing>&));    // Copies out of the driver's memory.
  MOCK_METHOD(void, copy_from, (Response<Nothing>&));  // Copies into the driver's memory.
};

class MockDevice {
 public:
  MockDevice();
  ~MockDevice();

  MOCK_METHOD(void, connect, (Response<DeviceProperties>&));
  MOCK_METHOD(void, wait, (Response<Nothing>&));
  MOCK_METHOD(void, supported_operations, (const Model&, Response<std::vector<bool>>&));
  MOCK_METHOD(void, prepare, (const PrepareRequest&, Response<std::shared_ptr<PreparedModel>>&));
  MOCK_METHOD(void, prepare_from_cache, (const PrepareRequest&, Response<std::shared_ptr<PreparedModel>>&));
  MOCK_METHOD(void, allocate, (const AllocateRequest&, Response<std::shared_ptr<DeviceBuffer>>&));

  testing::NiceMock<MockPreparedModel> model;
  testing::NiceMock<MockBurst> burst;
  testing::NiceMock<MockBuffer> buffer;
};

template <class T>
void PrintTo(const Response<T>&, std::ostream* out) {
  *out << "its response";
}

}  // namespace nnemu::mock

// GoogleMock uses these to print the arguments of a call that it did not expect.
namespace nnemu {

void PrintTo(const Model& model, std::ostream* out);
void PrintTo(const PrepareRequest& request, std::ostream* out);
void PrintTo(const AllocateRequest& request, std::ostream* out);
void PrintTo(const ExecuteRequest& request, std::ostream* out);
void PrintTo(const FencedRequest& request, std::ostream* out);
void PrintTo(DriverStatus status, std::ostream* out);

}  // namespace nnemu
