#pragma once

#include <list>
#include <memory>

#include "runtime/async/task.h"
#include "runtime/device/device.h"
#include "runtime/device/observer.h"
#include "runtime/device/pending_calls.h"

namespace nnemu {

inline constexpr std::uint32_t kPreferredAlignment = 64;

// The runtime's side of one driver, and the only code that calls it. It withholds what the driver's feature
// level cannot take, checks every reply, reports every call, and reconnects after a death.
class Connection {
 public:
  Connection(DeviceIndex index, std::shared_ptr<Device> device, bool is_cpu, Scheduler& scheduler,
             RuntimeObserver& observer);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  // Fails if the driver failed its start-up queries, and so is not listed.
  Status connect();

  DeviceIndex index() const { return index_; }
  bool is_cpu() const { return is_cpu_; }
  // As read at start-up.
  const DeviceProperties& properties() const { return properties_; }
  const std::string& name() const { return properties_.name; }
  FeatureLevel level() const { return properties_.feature_level; }
  bool takes_padding() const { return level() >= FeatureLevel::k5; }
  std::uint32_t preferred_padding() const { return takes_padding() ? kPreferredAlignment : 1; }
  std::vector<PendingCall> pending_calls() const { return pending_.list(); }

  // These five reconnect once, and try again once, if the driver has died.
  Task<Status> wait();
  // For any model: the driver is asked about the part that fits its level.
  Task<Result<std::vector<bool>>> supported_operations(SharedModel model, Origin origin);
  Task<Result<std::shared_ptr<PreparedModel>>> prepare(PrepareRequest request);
  Task<Result<std::shared_ptr<PreparedModel>>> prepare_from_cache(PrepareRequest request);
  Task<Result<std::shared_ptr<DeviceBuffer>>> allocate(AllocateRequest request);

  // Null if the driver cannot give one.
  std::shared_ptr<DeviceBurst> create_burst(PreparedModel& model);
  Result<std::shared_ptr<PreparedModel>> create_reusable(const std::shared_ptr<PreparedModel>& model,
                                                         const ExecuteRequest& request);

  // How an execution reaches the driver.
  struct Route {
    PreparedModel* model = nullptr;
    DeviceBurst* burst = nullptr;
    bool reusable = false;
  };
  // Launches on construction, and is then awaited. See execute_call.h.
  class ExecuteCall;

  // From level 4. The query that comes back is checked too.
  Task<Result<FencedLaunch>> execute_fenced(PreparedModel& model, FencedRequest& request);

  Task<Status> copy_to(DeviceBuffer& buffer, std::span<std::byte> destination);
  Task<Status> copy_from(DeviceBuffer& buffer, std::span<const std::byte> source,
                         const Dimensions& dimensions);

  // What the application is told about an answer, with this device and the call named.
  Status to_status(Call call, DriverStatus status, std::string_view reason) const;

 private:
  // A fence of this driver's that has yet to signal.
  struct FenceWatch final : PendingCalls::Waiter {
    void driver_died() override;

    Connection* connection = nullptr;
    SharedFence fence;
  };

  template <class T, class Launch, class Check>
  Task<Result<T>> call(Call kind, Origin origin, Launch launch, Check check);
  template <class T, class Launch, class Check>
  Task<Result<T>> call_with_recovery(Call kind, Origin origin, Launch launch, Check check);
  void withhold_from_old_driver(ExecuteRequest& request) const;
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
  bool disabled_ = false;  // The driver came back as a different one.
};

}  // namespace nnemu
