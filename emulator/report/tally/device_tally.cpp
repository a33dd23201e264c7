#include "emulator/report/tally/device_tally.h"

namespace nnemu {

DeviceTally::DeviceTally(const DeviceSpec& spec, const PhoneSpec& phone)
    : report_{.name = spec.name, .slots = spec.slots},
      can_throttle_((spec.heat && !spec.heat->throttle.empty()) ||
                    (phone.thermal && !phone.thermal->throttle.empty())) {
  if (spec.power) slot_watts_ = spec.power->active.watts / spec.slots;
  for (const auto& [call, leak] : spec.resources.leaks)
    report_.leak_rates.push_back({call, position(leak.memory), leak.handles});
}

void DeviceTally::add_error(const CallEnded& call) {
  for (CallErrors& errors : report_.errors) {
    if (errors.call != call.call || errors.status != call.status) continue;
    ++errors.count;
    return;
  }
  report_.errors.push_back({call.call, call.status, 1, std::string(call.reason)});
}

void DeviceTally::add(const DeviceIncident& incident) {
  // Each level of throttling is listed separately. For other kinds of incident, only the first detail is
  // kept.
  const bool by_detail = incident.kind == DeviceIncident::Kind::kThrottled;
  for (IncidentReport& earlier : report_.incidents) {
    if (earlier.kind != incident.kind || (by_detail && earlier.detail != incident.detail)) continue;
    ++earlier.count;
    return;
  }
  report_.incidents.push_back({incident.kind, 1, incident.time, std::string(incident.detail)});
}

DeviceReport DeviceTally::report(Duration run, const DeviceTotals& totals) const {
  DeviceReport report = report_;
  DurationSum held = held_;
  held.add(totals.still_held);
  if (run > Duration::zero())
    report.load = held.nanoseconds() / static_cast<double>(run.count()) / report.slots;
  report.totals = totals;
  return report;
}

}  // namespace nnemu
