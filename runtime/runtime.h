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
  // With one, operations are placed by the `fastest` partitioner and not by Android's.
  const CostModel* cost_model = nullptr;
  // What a driver would have said about a model if it had not failed. It never changes a plan. It only
  // decides whether a plan that lacks that driver is reported as a fallback to the CPU.
  std::function<Candidate(DeviceIndex, const Model&)> expected_answer;
};

// One process's view of NNAPI: its devices and what they share. It never blocks and is not thread-safe. It
// must outlive every compilation, execution and memory made with it.
class Runtime {
 public:
  Runtime(Scheduler& scheduler, RuntimeObserver& observer,
          const std::vector<std::shared_ptr<Device>>& drivers, std::shared_ptr<Device> cpu,
          RuntimeOptions options = {});

  // The drivers that connected, then the CPU. The list is made at first need and never changes.
  std::span<Connection* const> devices();
  Connection& cpu() { return *devices().back(); }
  // The drivers that are not listed because they failed to connect.
  std::span<const DriverFailure> unconnected_drivers();
  // Null if no listed device has the name.
  Connection* find_device(std::string_view name);

  // For each operation, in the order the client added them, whether any of the devices supports it.
  Task<std::vector<bool>> supported_operations(SharedModel model, std::vector<Connection*> devices);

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
  std::vector<Connection*> listed_;
  std::vector<DriverFailure> unconnected_;
  ExtensionRegistry extensions_;
  BackgroundTasks background_;
};

// BAD_DATA for an explicit device list that is empty or names a device twice.
Status check_device_list(std::span<Connection* const> devices);

}  // namespace nnemu
