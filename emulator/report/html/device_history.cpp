#include "emulator/report/html/device_history.h"

#include <algorithm>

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

void DeviceHistory::write_fields(JsonWriter& json, std::uint32_t slots) const {
  json.field("period", length_);
  json.key("load").list(periods_, [&](const Period& period) {
    json.value(period.held / static_cast<double>(length_) / slots);
  });
  json.key("heat").list(periods_, [&](const Period& period) { json.value(period.heat); });
}

}  // namespace nnemu::html
