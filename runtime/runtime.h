#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/async/task.h"
#include "runtime/device/connection.h"
#include "runtime/device/observer.h"
#include "runtime/model/extensions.h"
#include "runtime/partition/partitioning.h"
#include "runtime/partition/placement.h"

namespace nnemu {

class CostModel;

struct RuntimeOptions {
  Partitioning partitioning = Partitioning::kWithFallback;
  // If this is set, the `fastest` partitioner places the operations instead of Android's.
  const CostModel* cost_model = nullptr;
  // This never changes a plan. When a driver has failed, it is used to decide whether that driver would have
  // taken work that is now on the CPU, which is then reported as a fallback.
  ExpectedAnswer expected_answer;
  // These devices have no NNAPI driver. They are not listed, and only connect_directly() reaches them.
  std::vector<DeviceIndex> unlisted;
};

// The NNAPI runtime of one process. The runtime/ library validates models, partitions them among devices,
// executes them through the driver interface in device/device.h, and falls back to the CPU.
//
// This class holds the device list and the state that compilations share. It never blocks and is not
// thread-safe. It must outlive every compilation, execution and memory that is created with it.
class Runtime {
 public:
  Runtime(Scheduler& scheduler, RuntimeObserver& observer,
          const std::vector<std::shared_ptr<Device>>& drivers, std::shared_ptr<Device> cpu,
          RuntimeOptions options = {});

  // Returns the drivers that connected, then the CPU. The list is built on first use and never changes.
  std::span<Connection* const> devices();
  Connection& cpu() { return *devices().back(); }
  // Returns the drivers that are not listed because they failed to connect.
  std::span<const DriverFailure> unconnected_drivers();
  // Returns null if no listed device has the name.
  Connection* find_device(std::string_view name);

  // Connects to one device, whether or not NNAPI lists it, and to no other. After a failure, the next call
  // tries again.
  Result<Connection*> connect_directly(DeviceIndex index);
  // Returns every device, including those that are unlisted or not connected.
  std::span<const std::unique_ptr<Connection>> all_connections() const { return connections_; }

  // Returns whether any of the devices supports each operation, in the order the client added the operations.
  // A device that fails to answer supports nothing. If `failure` is not null, it receives that device's
  // error.
  Task<std::vector<bool>> supported_operations(SharedModel model, std::vector<Connection*> devices,
                                               Status* failure = nullptr);

  ExtensionRegistry& extensions();
  const RuntimeOptions& options() const { return options_; }
  Scheduler& scheduler() const { return scheduler_; }
  RuntimeObserver& observer() const { return observer_; }
  BackgroundTasks& background() { return background_; }

 private:
  Scheduler& scheduler_;
  RuntimeObserver& observer_;
  RuntimeOptions options_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<bool> has_connected_;
  std::vector<Connection*> listed_;
  std::vector<DriverFailure> unconnected_;
  ExtensionRegistry extensions_;
  BackgroundTasks background_;
};

// Returns BAD_DATA for an explicit device list that is empty or names a device twice.
Status check_device_list(std::span<Connection* const> devices);

}  // namespace nnemu
