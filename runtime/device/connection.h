#pragma once

#include <list>
#include <memory>

#include "runtime/async/task.h"
#include "runtime/device/device.h"
#include "runtime/device/observer.h"
#include "runtime/device/pending_calls.h"

namespace nnemu {

// The alignment of buffers, in bytes. It is also the multiple to which their lengths are padded.
inline constexpr std::uint32_t kPreferredAlignment = 64;

// The runtime's proxy for one driver, and the only code that calls it. It removes what the driver's feature
// level does not support from each request, validates every reply, reports every call to the observer, and
// reconnects after the driver dies.
class Connection {
 public:
  Connection(DeviceIndex index, std::shared_ptr<Device> device, bool is_cpu, Scheduler& scheduler,
             RuntimeObserver& observer);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  // Queries the driver's properties. A driver that fails this is left out of the device list.
  Status connect();

  DeviceIndex index() const { return index_; }
  bool is_cpu() const { return is_cpu_; }
  // Returns the properties that connect() read.
  const DeviceProperties& properties() const { return properties_; }
  const std::string& name() const { return properties_.name; }
  FeatureLevel level() const { return properties_.feature_level; }
  // Returns true if the driver can be told about spare bytes after the end of an argument.
  bool takes_padding() const { return level() >= FeatureLevel::k5; }
  std::uint32_t preferred_padding() const { return takes_padding() ? kPreferredAlignment : 1; }
  std::vector<PendingCall> pending_calls() const { return pending_.list(); }

  // If the driver has died, the next five calls reconnect and retry once.
  Task<Status> wait();
  // Accepts any model. The driver is asked only about the operations that its feature level covers.
  Task<Result<std::vector<bool>>> supported_operations(SharedModel model, Origin origin);
  Task<Result<std::shared_ptr<PreparedModel>>> prepare(PrepareRequest request);
  Task<Result<std::shared_ptr<PreparedModel>>> prepare_from_cache(PrepareRequest request);
  Task<Result<std::shared_ptr<DeviceBuffer>>> allocate(AllocateRequest request);

  // Returns null if the driver cannot create a burst.
  std::shared_ptr<DeviceBurst> create_burst(PreparedModel& model);
  Result<std::shared_ptr<PreparedModel>> create_reusable(const std::shared_ptr<PreparedModel>& model,
                                                         const ExecuteRequest& request);

  // Selects the driver object that receives an execution.
  struct Route {
    PreparedModel* model = nullptr;
    DeviceBurst* burst = nullptr;
    // True if the application made the execution reusable.
    bool reusable = false;
  };
  // Starts an execution when it is constructed, and is then awaited. It is defined in execute_call.h.
  class ExecuteCall;

  // Needs feature level 4. The answers of the returned `query` function are validated too.
  Task<Result<FencedLaunch>> execute_fenced(PreparedModel& model, FencedRequest& request);

  Task<Status> copy_to(DeviceBuffer& buffer, std::span<std::byte> destination);
  Task<Status> copy_from(DeviceBuffer& buffer, std::span<const std::byte> source,
                         const Dimensions& dimensions);

  // Converts a driver status to the application's status, with a message that names the device and the call.
  Status to_status(Call call, DriverStatus status, std::string_view reason) const;

 private:
  // Tracks an unsignalled fence of this driver, so that it can be failed if the driver dies.
  struct FenceWatch final : PendingCalls::Waiter {
    void driver_died() override;

    Connection* connection = nullptr;
    SharedFence fence;
  };

  template <class T, class Launch, class Check>
  Task<Result<T>> call(Call kind, Origin origin, Launch launch, Check check);
  template <class T, class Launch, class Check>
  Task<Result<T>> call_with_recovery(Call kind, Origin origin, Launch launch, Check check);
  void remove_unsupported_options(ExecuteRequest& request) const;
  void watch(const SharedFence& fence, const Origin& origin, std::function<Answer<FencedTiming>()> query);

  Task<Result<std::shared_ptr<PreparedModel>>> prepare(Call kind, PrepareRequest request);
  Answer<DeviceProperties> query_properties();
  DriverStatus reconnect();
  void driver_died();
  void report(const PendingCall& call, DriverStatus status, std::string_view reason);

  DeviceIndex index_;
  std::shared_ptr<Device> device_;
  bool is_cpu_;
  Scheduler& scheduler_;
  RuntimeObserver& observer_;
  DeviceProperties properties_;
  PendingCalls pending_;
  std::list<FenceWatch> fences_;
  std::uint64_t deaths_ = 0;
  std::uint64_t reconnections_ = 0;
  bool disabled_ = false;  // It is set if the driver restarted with different properties.
};

}  // namespace nnemu
