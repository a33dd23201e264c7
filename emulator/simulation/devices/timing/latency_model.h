#pragma once

#include <optional>
#include <string_view>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/simulation/devices/model_summary.h"
#include "runtime/operations/analysis.h"

// Models how long work takes on a device that is idle, awake and cold, and that has its weights loaded.
//
// The unit of work is an operation for an NNAPI driver, and a node of the model file for a direct device or a
// framework's CPU kernels. Its time is a sum of terms, each of which is linear in one measure of its load.
// The model ignores the overlap of arithmetic with memory traffic, operator fusion, caches, and shapes that
// fit the hardware badly. All rates come from the scenario. The model has no state and draws no random
// numbers, so devices, reports and calibration all share it.
namespace nnemu {

// The terms of one operation's or node's time, in nanoseconds.
struct OperationTime {
  // If set, the scenario lists this operation's time, which replaces the terms below.
  const Distribution* listed = nullptr;
  double per_operation = 0;
  double compute = 0;
  double memory = 0;
  double weights = 0;
  // If the cost is unknown and the scenario lists no time, this names the operator, and the terms are 0.
  std::string_view unknown_cost;

  double modelled() const { return per_operation + compute + memory + weights; }
  double expected() const {
    return listed != nullptr ? static_cast<double>(listed->mean().count()) : modelled();
  }
};

// Returns the time in nanoseconds to move `bytes`. It is zero if there is no rate.
inline double time_to_move(double bytes, const std::optional<ByteRate>& rate) {
  return rate ? bytes * 1e9 / rate->per_second : 0;
}

// Returns ops::static_loads(), with an estimate from the declared shapes wherever the load is only known at
// run time. IF and WHILE have no load of their own.
IndexedVector<OperationIndex, ops::OperationLoad> estimated_loads(const Model& model);

// Says how work reaches a device: through its NNAPI driver, or straight from a framework, which uses the
// device's own delegate or runs its own kernels on the CPU.
enum class Route { kNnapi, kFramework };

class LatencyModel {
 public:
  // Both specs must outlive the model.
  LatencyModel(const DeviceSpec& device, const DeviceSpec& cpu, Route route = Route::kNnapi)
      : device_(device),
        cpu_(cpu),
        latency_(latency_of(device, route)),
        cpu_latency_(latency_of(cpu, route)) {}

  // Returns the model of the same device for another route.
  LatencyModel by(Route route) const { return {device_, cpu_, route}; }
  const Latency& terms() const { return latency_; }

  // Returns the speed for operations whose first input has this type.
  WorkRate compute_rate(OperandCode type, bool relaxed) const;
  // Returns the time of one operation. For IF and WHILE, it excludes the models that they run.
  OperationTime operation(const Model& model, const Operation& operation,
                          const ops::OperationLoad& load) const;
  // Returns the time of one node of the entry subgraph, including the subgraphs that it calls.
  OperationTime node(const source::Graph& graph, source::NodeIndex index, bool relaxed) const;
  // Returns the mean time of each operation in nanoseconds. An IF counts half of each branch, and a WHILE
  // counts one iteration.
  IndexedVector<OperationIndex, double> expected_times(const Model& model) const;

  const Distribution& dispatch(bool in_burst) const {
    return in_burst && latency_.burst_dispatch ? *latency_.burst_dispatch : latency_.dispatch;
  }
  Duration transfer(std::size_t bytes) const {
    return to_duration(time_to_move(static_cast<double>(bytes), latency_.transfer));
  }

  // Returns the part of the compile time that grows with the model's size. The fixed part is
  // `latency.prepare`.
  Duration size_dependent_compile_time(const ModelSummary& model) const;
  Duration expected_compile(const ModelSummary& model) const {
    return latency_.prepare.mean() + size_dependent_compile_time(model);
  }

 private:
  static const Latency& latency_of(const DeviceSpec& device, Route route) {
    return route == Route::kFramework && device.framework_latency ? *device.framework_latency
                                                                  : device.latency;
  }
  const Distribution* listed_time(const OperatorName& name) const;
  OperationTime unknown_time(std::string_view operator_name) const;
  OperationTime modelled_time(const ops::OperationLoad& load, OperandCode type, bool relaxed) const;

  const DeviceSpec& device_;
  const DeviceSpec& cpu_;
  const Latency& latency_;
  const Latency& cpu_latency_;
};

}  // namespace nnemu
