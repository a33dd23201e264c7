#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"

namespace nnemu {

// Works out each stream's error range from the time that its steps took on each device.
//
// Each device's part of the time is scaled by that device's range. The errors are not assumed to cancel,
// because a model that is hard for one device tends to be hard for the others. A stream is identified by the
// position of its ClientIndex.
class EstimateTally {
 public:
  // If `has_workload`, the clients are those of clients_of(), and a stage's steps count for its pipeline too.
  EstimateTally(const Scenario& scenario, bool has_workload);

  void add(std::size_t stream, const CompilationEnded& compilation);
  void add(std::size_t stream, const StepRan& step) {
    if (knows_any_error_) add_step(stream, step);
  }

  // Sets the report's `estimate` and `caveats`. Its latency must be filled in already.
  void finish(std::size_t stream, StreamReport& report) const;

 private:
  // Holds what the scenario says about the error of one device's times.
  struct DeviceError {
    DeviceError(const DeviceSpec& device, const Latency& latency);

    std::string name;
    // 80% of real times lie between these two multiples of the simulated one.
    double low = 1;
    double high = 1;
    bool has_range = false;
    bool is_guessed = false;
    bool was_fitted = false;  // It may have no range even so, if the scenario has changed its times.
  };

  struct Part {
    std::size_t error = 0;  // A position in `errors_`.
    double nanoseconds = 0;
    std::string unlike_fitted;  // The first reason that a step gave.
  };

  struct Stream {
    std::optional<std::size_t> pipeline;
    bool time_is_stated = false;  // True for a CPU stage, whose time has no error.
    bool calls_framework = false;
    double stated_nanoseconds = 0;
    std::vector<Part> parts;
    std::string estimated_operator;
  };

  void add_step(std::size_t stream, const StepRan& step);

  // Each device has two entries: one for work that comes through NNAPI, and one for a framework's.
  std::vector<DeviceError> errors_;
  bool knows_any_error_ = false;
  std::vector<Stream> streams_;
};

}  // namespace nnemu
