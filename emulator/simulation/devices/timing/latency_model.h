#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/operator_class.h"
#include "emulator/simulation/devices/model_summary.h"
#include "runtime/operations/analysis.h"

// Models how long work takes on a device that is idle, awake and cold, and that has its weights loaded.
//
// The unit of work is an operation for an NNAPI driver, and a node of the model file for a direct device or a
// framework's CPU kernels. node_load.h describes both in one form, kernels.h fuses and pads them, and this
// file applies the device's speeds. All of those come from the scenario. The model has no state and draws no
// random numbers, so devices, reports and calibration all share it.
namespace nnemu {

namespace frameworks {
class OperatorSpellings;
}
struct NodeLoad;
struct NodeUsage;
struct TimeTerms;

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
  double spill = 0;
  double hidden = 0;   // The part of the other terms that `overlap` hides.
  double traffic = 0;  // The bytes that move to and from main memory.
  OperatorClass kind = OperatorClass::kOther;
  ModelPrecision precision = ModelPrecision::kFloat32;
  bool is_fused = false;  // True if it runs in the kernel of an earlier node.

  double modelled() const { return per_operation + compute + memory + weights + spill - hidden; }
  double expected() const {
    return listed != nullptr ? static_cast<double>(listed->mean().count()) : modelled();
  }
};

// Adds the terms of an operation to those that a report shows for it, or for the node that it is part of.
void add_terms(const OperationTime& time, TimeTerms& terms);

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
  // Returns the speed for a node. `own` holds the speeds that are listed for its operator, and may be null.
  WorkRate rate_for(const NodeLoad& load, ModelPrecision precision, const PrecisionRates* own,
                    bool relaxed) const;
  // Returns the time of one operation that is not fused with another. For IF and WHILE, it excludes the
  // models that they run.
  OperationTime operation(const Model& model, const Operation& operation,
                          const ops::OperationLoad& amounts) const;
  // Returns the time of each operation of a model that runs as one step, without the models that it refers
  // to.
  std::vector<OperationTime> operations(const Model& model) const;
  // Returns the time of each node of one step, including the subgraphs that it calls. The nodes belong to the
  // entry subgraph, and must be sorted.
  std::vector<OperationTime> nodes(const source::Graph& graph, std::span<const source::NodeIndex> step,
                                   bool relaxed) const;
  // Returns the time of a node that is a step of its own.
  OperationTime node(const source::Graph& graph, source::NodeIndex index, bool relaxed) const {
    return nodes(graph, {&index, 1}, relaxed).front();
  }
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
  // What the scenario says about one operator by name.
  struct Listing {
    std::optional<OperationTime> time;  // It is set if the operator's time is not modelled.
    const PrecisionRates* rates = nullptr;
  };
  Listing find_spellings(const frameworks::OperatorSpellings& names) const;
  Listing find_operation(const Model& model, const Operation& operation) const;
  Listing find_node(const source::Subgraph& subgraph, const source::Node& node) const;
  OperationTime unknown_time(std::string_view operator_name) const;
  OperationTime time_of(const NodeLoad& load, const NodeUsage& usage, const PrecisionRates* own,
                        bool relaxed) const;
  std::vector<OperationTime> time_step(std::span<NodeLoad> loads, std::span<const Listing> listing,
                                       bool relaxed) const;

  const DeviceSpec& device_;
  const DeviceSpec& cpu_;
  const Latency& latency_;
  const Latency& cpu_latency_;
};

}  // namespace nnemu
