#pragma once

#include <gmock/gmock.h>

#include <iosfwd>
#include <memory>

#include "mock_devices/mocks/response.h"

// A driver's objects are made while the code under test runs, too late for a test to set expectations on
// them. So one mock stands for all of a device's prepared models, one for its bursts and one for its buffers.
//
// A method does not answer: it says in its Response how the answer differs. With no action, the call works.
namespace nnemu::mock {

class MockPreparedModel {
 public:
  MockPreparedModel();
  ~MockPreparedModel();

  MOCK_METHOD(void, execute, (const ExecuteRequest&, Response<ExecutionResult>&));
  // The launch, then the fence of a launch that succeeded, then each question about its status or timing.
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

  MOCK_METHOD(void, copy_to, (Response<Nothing>&));    // Out of the driver's memory.
  MOCK_METHOD(void, copy_from, (Response<Nothing>&));  // Into it.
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

// What GoogleMock prints for the arguments of a call that it did not expect.
namespace nnemu {

void PrintTo(const Model& model, std::ostream* out);
void PrintTo(const PrepareRequest& request, std::ostream* out);
void PrintTo(const AllocateRequest& request, std::ostream* out);
void PrintTo(const ExecuteRequest& request, std::ostream* out);
void PrintTo(const FencedRequest& request, std::ostream* out);
void PrintTo(DriverStatus status, std::ostream* out);

}  // namespace nnemu
