#include "emulator/simulation/events.h"

namespace nnemu {

Names<DeviceIncident::Kind> names_of(DeviceIncident::Kind) {
  using enum DeviceIncident::Kind;
  static constexpr Named<DeviceIncident::Kind> kNames[] = {
      {kDied, "died"},
      {kRestarted, "restarted"},
      {kStillDown, "still_down"},
      {kWatchdogReset, "watchdog_reset"},
      {kThrottled, "throttled"},
      {kQueueFull, "queue_full"},
      {kOutOfResources, "out_of_resources"},
      {kStaleCache, "stale_cache"},
      {kDamagedCache, "damaged_cache"},
      {kUnwrittenCache, "unwritten_cache"},
  };
  return kNames;
}

Names<Outcome> names_of(Outcome) {
  using enum Outcome;
  static constexpr Named<Outcome> kNames[] = {
      {kOk, "ok"}, {kWrong, "wrong"}, {kFailed, "failed"}, {kStuck, "stuck"}};
  return kNames;
}

}  // namespace nnemu
