#pragma once

#include <vector>

#include "emulator/report/json_writer.h"
#include "emulator/report/trace/timeline.h"

namespace nnemu::html {

// Tracks a device's load and heat from all of its steps, in periods that double whenever there would be too
// many.
class DeviceHistory {
 public:
  void add(const StepSpan& step);
  void write_fields(JsonWriter& json, std::uint32_t slots) const;

 private:
  static constexpr std::int64_t kMaxPeriods = 1'024;

  struct Period {
    double held = 0;   // Its slots were held for this many nanoseconds in total.
    double heat = -1;  // This is the highest heat at which a step began, or -1 if none did.
  };

  void widen();

  std::int64_t length_ = 1'024;
  std::vector<Period> periods_;
};

}  // namespace nnemu::html
