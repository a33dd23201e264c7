#pragma once

#include <optional>

#include "emulator/scenario/device_spec.h"
#include "emulator/simulation/devices/model_summary.h"
#include "runtime/operations/analysis.h"

// How long work takes on a device that is idle, awake and cold, with its weights in place.
//
// An operation's time is a sum of terms, each linear in one measure of its load. Left out: the overlap of
// arithmetic with memory traffic, fusion, caches, and shapes that fit the hardware badly. The numbers are the
// scenario's. Nothing here draws a random number or changes, so devices, reports and fitting share it.
namespace nnemu {

// The terms of one operation, in nanoseconds.
struct OperationTime {
  const Distribution* listed = nullptr;  // If set, it stands in for all the others.
  double per_operation = 0;
  double compute = 0;
  double memory = 0;
  double weights = 0;

  double modelled() const { return per_operation + compute + memory + weights; }
  double expected() const {
    return listed != nullptr ? static_cast<double>(listed->mean().count()) : modelled();
  }
};

// In nanoseconds. An absent rate costs nothing.
inline double time_to_move(double bytes, const std::optional<ByteRate>& rate) {
  return rate ? bytes * 1e9 / rate->per_second : 0;
}

// ops::static_loads, with a guess from the declared shapes wherever only a run could tell. IF and WHILE have
// no load of their own.
IndexedVector<OperationIndex, ops::OperationLoad> estimated_loads(const Model& model);

class LatencyModel {
 public:
  // Both must outlive it.
  LatencyModel(const DeviceSpec& device, const DeviceSpec& cpu) : device_(device), cpu_(cpu) {}

  // For operations whose input 0 has that type.
  WorkRate compute_rate(OperandCode type, bool relaxed) const;
  // For IF and WHILE, without the models that they run.
  OperationTime operation(const Model& model, const Operation& operation,
                          const ops::OperationLoad& load) const;
  // The mean of each operation in nanoseconds. An IF counts half of each branch, and a WHILE one round.
  IndexedVector<OperationIndex, double> expected_times(const Model& model) const;

  const Distribution& dispatch(bool in_burst) const {
    const Latency& latency = device_.latency;
    return in_burst && latency.burst_dispatch ? *latency.burst_dispatch : latency.dispatch;
  }
  Duration transfer(std::size_t bytes) const {
    return to_duration(time_to_move(static_cast<double>(bytes), device_.latency.transfer));
  }

  // The part of a compilation that grows with the model. A draw of `prepare` is the rest.
  Duration compile_growth(const ModelSummary& model) const;
  Duration expected_compile(const ModelSummary& model) const {
    return device_.latency.prepare.mean() + compile_growth(model);
  }

 private:
  const DeviceSpec& device_;
  const DeviceSpec& cpu_;
};

}  // namespace nnemu
