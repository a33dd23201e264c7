#include "emulator/report/html/device_history.h"

#include <algorithm>
#include <utility>

namespace nnemu::html {

void DeviceHistory::add(const StepSpan& step) {
  const std::int64_t from = step.took_slot.time_since_epoch().count();
  const std::int64_t to = step.left_slot.time_since_epoch().count();
  while (to / length_ >= kMaxPeriods) widen();
  periods_.resize(std::max<std::size_t>(periods_.size(), to / length_ + 1));

  Period& first = periods_[from / length_];
  first.heat = std::max(first.heat, step.heat);
  for (std::int64_t time = from; time < to;) {
    const std::int64_t part = std::min(to - time, length_ - time % length_);
    periods_[time / length_].held += static_cast<double>(part);
    time += part;
  }
}

void DeviceHistory::widen() {
  length_ *= 2;
  std::vector<Period> wider((periods_.size() + 1) / 2);
  for (std::size_t at = 0; at < periods_.size(); ++at) {
    wider[at / 2].held += periods_[at].held;
    wider[at / 2].heat = std::max(wider[at / 2].heat, periods_[at].heat);
  }
  periods_ = std::move(wider);
}

void DeviceHistory::add(const DeviceIncident& incident) {
  using enum DeviceIncident::Kind;
  if (incident.kind == kDied && !outage_) outage_ = Interruption{"down", incident.time};
  if (incident.kind == kRestarted && outage_) keep(*std::exchange(outage_, std::nullopt), incident.time);
  if (incident.kind == kWatchdogReset && spec_->watchdog)
    keep({"resetting", incident.time}, saturating_add(incident.time, spec_->watchdog->reset));
}

void DeviceHistory::add_hang(const FaultFired& event, Call call) {
  open_hangs_.push_back({.kind = "hung", .from = event.time, .origin = event.origin, .call = call});
}

void DeviceHistory::end_hang(const CallEnded& call) {
  const auto hang = std::ranges::find_if(open_hangs_, [&](const Interruption& open) {
    return open.call == call.call && open.origin.client == call.origin.client &&
           open.origin.execution == call.origin.execution;
  });
  if (hang == open_hangs_.end()) return;
  keep(*hang, call.ended);
  open_hangs_.erase(hang);
}

void DeviceHistory::keep(Interruption interruption, Time to) {
  interruption.to = to;
  if (++ended_count_ <= kMaxInterruptions) ended_.push_back(interruption);
}

void DeviceHistory::write_fields(JsonWriter& json, Time end) const {
  json.field("name", spec_->name);
  json.field("period", length_);
  json.key("load").list(periods_, [&](const Period& period) {
    json.value(period.held / static_cast<double>(length_) / spec_->slots);
  });
  json.key("heat").list(periods_, [&](const Period& period) { json.value(period.heat); });
  if (spec_->heat) {
    json.key("thresholds").list(spec_->heat->throttle, [&](const Heat::Throttle& throttle) {
      json.value(throttle.above);
    });
  }

  std::vector<Interruption> all = ended_;
  all.insert(all.end(), open_hangs_.begin(), open_hangs_.end());
  if (outage_) all.push_back(*outage_);
  json.key("interruptions").list(all, [&](const Interruption& interruption) {
    json.object([&] {
      json.field("kind", interruption.kind);
      json.field("at", interruption.from);
      json.field("end", interruption.to.value_or(end));
      json.field("ended", interruption.to.has_value());
      if (interruption.origin.client == ClientIndex::kNobody) return;
      json.field("stream", position(interruption.origin.client));
      json.field("number", interruption.origin.execution);
      json.field("call", name_of(interruption.call));
    });
  });
}

}  // namespace nnemu::html
