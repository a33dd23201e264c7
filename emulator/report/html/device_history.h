#pragma once

#include <vector>

#include "emulator/report/json_writer.h"
#include "emulator/report/trace/timeline.h"

namespace nnemu::html {

// Tracks a device's load and heat over the run, from all of its steps. The run is divided into equal periods,
// whose length doubles whenever there would be too many of them.
class DeviceHistory {
 public:
  void add(const StepSpan& step);
  void write_fields(JsonWriter& json, std::uint32_t slots) const;

 private:
  static constexpr std::int64_t kMaxPeriods = 1'024;

  struct Period {
    double held = 0;   // The total time for which the device's slots were held, in nanoseconds.
    double heat = -1;  // The highest heat at which a step began, or -1 if no step began.
  };

  void widen();

  // The length of each period, in nanoseconds.
  std::int64_t length_ = 1'024;
  std::vector<Period> periods_;
};

}  // namespace nnemu::html
