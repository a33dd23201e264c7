#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/report/json_writer.h"
#include "emulator/report/trace/timeline.h"

namespace nnemu::html {

// Tracks a device's load and heat over the run, from all of its steps. The run is divided into equal periods,
// whose length doubles whenever there would be too many of them. It also keeps the times when the device was
// hung or down.
class DeviceHistory {
 public:
  static constexpr std::size_t kMaxInterruptions = 1'000;

  // The spec must outlive the history.
  explicit DeviceHistory(const DeviceSpec& spec) : spec_(&spec) {}

  void add(const StepSpan& step);
  void add(const DeviceIncident& incident);
  void add_hang(const FaultFired& event, Call call);
  void add(const CallEnded& call) {
    if (!open_hangs_.empty()) end_hang(call);
  }

  bool has_left_out_interruptions() const { return ended_count_ > ended_.size(); }
  // `end` is the end of the run, which also ends the interruptions that are still going on.
  void write_fields(JsonWriter& json, Time end) const;

 private:
  static constexpr std::int64_t kMaxPeriods = 1'024;

  struct Period {
    double held = 0;   // The total time for which the device's slots were held, in nanoseconds.
    double heat = -1;  // The highest heat at which a step began, or -1 if no step began.
  };

  // A time for which a call hung, the driver was dead, or the watchdog was resetting the device.
  struct Interruption {
    std::string_view kind;
    Time from;
    std::optional<Time> to;
    // These two identify a hung call.
    Origin origin;
    Call call = Call::kExecute;
  };

  void widen();
  void end_hang(const CallEnded& call);
  void keep(Interruption interruption, Time to);

  const DeviceSpec* spec_;
  std::vector<Interruption> open_hangs_;
  std::optional<Interruption> outage_;
  std::vector<Interruption> ended_;
  std::uint64_t ended_count_ = 0;
  // The length of each period, in nanoseconds.
  std::int64_t length_ = 1'024;
  std::vector<Period> periods_;
};

}  // namespace nnemu::html
