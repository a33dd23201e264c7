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

// The driver interface. The runtime cannot tell a virtual device from a mock, and trusts neither.
//
// A call that takes a Reply has two phases. It returns kNone if it was launched, and then answers through the
// Reply, at once or later on the loop. Any other status is a launch error, after which a reply is ignored; so
// is every reply but the first. The runtime carries on inside the Reply, and may call the driver again or
// drop the object that is replying, so replying must be the last thing a driver does.
//
// The caller keeps a request, its buffers and the prepared model or burst that runs it until the reply, or
// the fence, or the driver's death. No destructor replies or signals.
namespace nnemu {

template <class Answer>
using Reply = std::function<void(Answer)>;

// A status, and on success the value. `reason` is for people.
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
  std::vector<OutputShape> shapes;  // Empty, or one for each output. Required with kOutputInsufficientSize.
  Timing timing;
};

struct FencedTiming {
  Timing launched;  // From the launch.
  Timing fenced;    // From the last dependency's signal.
};

struct FencedLaunch {
  SharedFence fence;                            // Null if the work is already done.
  std::function<Answer<FencedTiming>()> query;  // How the work ended, once the fence has signalled.
};

struct FencedRequest : ExecuteRequest {
  std::vector<SharedFence> wait_for;
  std::optional<Duration> timeout_after_fences;
};

// A channel for many executions of one prepared model.
class DeviceBurst {
 public:
  virtual ~DeviceBurst() = default;
  virtual DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) = 0;
};

class PreparedModel {
 public:
  virtual ~PreparedModel() = default;
  virtual DriverStatus execute(const ExecuteRequest& request, Reply<Answer<ExecutionResult>> reply) = 0;
  // From level 4. The reply comes when the work is launched, not when it ends.
  virtual DriverStatus execute_fenced(const FencedRequest& request, Reply<Answer<FencedLaunch>> reply) = 0;
  // From level 3.
  virtual Answer<std::shared_ptr<DeviceBurst>> create_burst() = 0;
  // From level 8: what to call for repeats of one request. A driver with nothing to gain answers with itself.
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

struct BufferRole {
  std::shared_ptr<PreparedModel> model;
  Direction direction = Direction::kInput;
  std::size_t index = 0;
  float frequency = 1;
};

struct AllocateRequest {
  OperandType type;  // Its size may be unknown.
  std::vector<BufferRole> roles;
  Origin origin;
};

// A driver's service, which outlasts the driver's process. After a death every call gives kDeadObject until
// connect() succeeds again, and objects made before it stay dead.
class Device {
 public:
  virtual ~Device() = default;

  // `on_death` replaces any earlier one. The runtime then ends all calls and fences in flight by itself.
  virtual Answer<DeviceProperties> connect(std::function<void()> on_death) = 0;
  // Calls back, at once or later, when connect() would find a process.
  virtual void when_running(std::function<void()> callback) = 0;

  virtual DriverStatus wait(Reply<Answer<Nothing>> reply) = 0;
  virtual DriverStatus supported_operations(const SharedModel& model,
                                            Reply<Answer<std::vector<bool>>> reply) = 0;
  virtual DriverStatus prepare(const PrepareRequest& request,
                               Reply<Answer<std::shared_ptr<PreparedModel>>> reply) = 0;
  // From level 3.
  virtual DriverStatus prepare_from_cache(const PrepareRequest& request,
                                          Reply<Answer<std::shared_ptr<PreparedModel>>> reply) = 0;
  // From level 4.
  virtual DriverStatus allocate(const AllocateRequest& request,
                                Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) = 0;
};

}  // namespace nnemu
