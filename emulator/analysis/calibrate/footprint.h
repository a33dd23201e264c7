#pragma once

#include <cstddef>
#include <vector>

#include "emulator/analysis/calibrate/solver.h"
#include "emulator/analysis/calibrate/table/measurements.h"

namespace nnemu::calibrate {

// What one row of the table asks of its device: the nodes that ran there, and the traffic around them.
class Footprint {
 public:
  // `graph` is the row's model in the row's precision. `cpu` times the nodes that stayed on the CPU, unless
  // the log does. The row and `cpu` must outlive the footprint.
  Footprint(const Measurement& row, source::SharedGraph graph, const DeviceSpec& cpu);

  ModelPrecision precision() const { return precision_; }
  // Returns true if some of the work is unknown, or depends on sizes, branches or loops at run time.
  bool is_estimate() const { return is_estimate_; }

  // Returns the latency in nanoseconds. It uses the same LatencyModel as a run, so the two always agree.
  double predict(const DeviceSpec& device) const;
  // Returns the measured times with what they used, on a device that fuses and pads as `form` does. The first
  // is the whole execution, and any others are groups of kernels. The row must have a latency.
  std::vector<Observation> observe(const DeviceSpec& form, std::size_t device) const;

 private:
  double reloaded_bytes(const DeviceSpec& device) const;

  const Measurement& row_;
  source::SharedGraph graph_;
  const DeviceSpec& cpu_;
  std::vector<source::NodeIndex> nodes_;  // Those that ran on the device.
  ModelPrecision precision_;
  bool is_estimate_ = false;
  double calls_ = 1;
  double argument_bytes_ = 0;  // The bytes that cross to and from the device.
  double weight_bytes_ = 0;
  double cpu_time_ = 0;
};

}  // namespace nnemu::calibrate
