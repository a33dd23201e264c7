#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/async/fence.h"
#include "runtime/device/driver_status.h"
#include "runtime/device/properties.h"
#include "runtime/device/request.h"
#include "runtime/model/output_shape.h"

// The driver interface. Virtual devices and mocks both implement it, and the runtime trusts neither.
//
// A call that takes a Reply has two phases. It returns kNone if the work was launched, and then delivers the
// result through the Reply, either immediately or later from the event loop. Any other return value is a
// launch error. The runtime ignores a reply that follows a launch error or an earlier reply.
//
// The runtime continues its work inside the Reply, where it may call the driver again or destroy the object
// that is replying. A driver must therefore do nothing after it replies.
//
// The caller keeps the request, its buffers and the prepared model or burst alive until the driver replies,
// signals the fence, or dies. A destructor must not reply or signal a fence.
namespace nnemu {

template <class Answer>
using Reply = std::function<void(Answer)>;

// A driver's status and, on success, its result. `reason` is a human-readable explanation of a failure.
template <class T>
struct Answer {
  DriverStatus status = DriverStatus::kNone;
  T value{};
  std::string reason;
};

struct Nothing {};

struct Timing {
  std::optional<Duration> on_hardware;
  std::optional<Duration> in_driver;
};

struct ExecutionResult {
  // It is empty or has one shape for each output. It is required with kOutputInsufficientSize.
  std::vector<OutputShape> shapes;
  Timing timing;
};

struct FencedTiming {
  Timing launched;  // It is measured from the launch.
  Timing fenced;    // It is measured from when the last dependency signalled.
};

struct FencedLaunch {
  // It is null if the work is already done.
  SharedFence fence;
  // Returns the status and timing of the work, once the fence has signalled.
  std::function<Answer<FencedTiming>()> query;
};

struct FencedRequest : ExecuteRequest {
  std::vector<SharedFence> wait_for;
  // The longest that the work may take once all of `wait_for` have signalled.
  std::optional<Duration> timeout_after_fences;
};

// A low-overhead channel for repeated executions of one prepared model.
class DeviceBurst {
 public:
  virtual ~DeviceBurst() = default;
  virtual DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) = 0;
};

class PreparedModel {
 public:
  virtual ~PreparedModel() = default;
  virtual DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) = 0;
  // Needs feature level 4. The driver replies when the work is launched, not when it finishes.
  virtual DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) = 0;
  // Needs feature level 3.
  virtual Answer<std::shared_ptr<DeviceBurst>> create_burst() = 0;
  // Needs feature level 8. Returns the object to call for repeated executions of one request. A driver that
  // has no such optimisation returns this prepared model.
  virtual Answer<std::shared_ptr<PreparedModel>> create_reusable(const ExecuteRequest& request) = 0;
};

// Memory that a driver owns.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;
  virtual BufferToken token() const = 0;
  virtual DriverStatus copy_to(std::span<std::byte> destination, Reply<Answer<Nothing>> reply) = 0;
  virtual DriverStatus copy_from(std::span<const std::byte> source, const Dimensions& dimensions,
                                 Reply<Answer<Nothing>> reply) = 0;
};

// One use of a buffer, as input or output `index` of a prepared model.
struct BufferRole {
  std::shared_ptr<PreparedModel> model;
  Direction direction = Direction::kInput;
  std::size_t index = 0;
  // A hint of how likely the buffer is to be used in this role. It is above 0 and at most 1.
  float frequency = 1;
};

struct AllocateRequest {
  OperandType type;  // Its size may be unknown.
  std::vector<BufferRole> roles;
  Origin origin;
};

// A driver service, which outlives the driver's process. After the process dies, every call returns
// kDeadObject until connect() succeeds again. Objects that were created before the death stay dead.
class Device {
 public:
  virtual ~Device() = default;

  // Returns the driver's properties. `on_death` replaces any earlier callback. When the driver calls it, the
  // runtime fails all calls and fences in flight, so the driver need not.
  virtual Answer<DeviceProperties> connect(std::function<void()> on_death) = 0;
  // Calls `callback` as soon as the driver's process is running, which may be immediately.
  virtual void when_running(std::function<void()> callback) = 0;

  virtual DriverStatus wait(Reply<Answer<Nothing>> reply) = 0;
  virtual DriverStatus supported_operations(const SharedModel& model,
                                            Reply<Answer<std::vector<bool>>> reply) = 0;
  virtual DriverStatus prepare(const PrepareRequest& request,
                               Reply<Answer<std::shared_ptr<PreparedModel>>> reply) = 0;
  // Needs feature level 3.
  virtual DriverStatus prepare_from_cache(const PrepareRequest& request,
                                          Reply<Answer<std::shared_ptr<PreparedModel>>> reply) = 0;
  // Needs feature level 4.
  virtual DriverStatus allocate(const AllocateRequest& request,
                                Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) = 0;
};

}  // namespace nnemu
