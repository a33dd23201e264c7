#include "emulator/report/text/slowness.h"

#include <fmt/core.h>

#include <algorithm>

namespace nnemu {
namespace {

Duration when_cold(const StreamReport& stream) { return stream.timeline.front().mean; }
Duration when_sustained(const StreamReport& stream) { return stream.timeline.back().mean; }

}  // namespace

std::string describe_avoidable_time(const StreamReport& stream) {
  const TimeSplit& time = stream.time;
  const Duration needed = time.dispatch + time.transfer + time.compute + time.throttled;
  // The first execution always pays, which says nothing about the others.
  const bool is_usual = stream.latency.samples > 2 && stream.latency.p50 > needed + needed / 4;
  if (!is_usual || std::max(time.wake_up, time.reload) <= needed / 4) return {};
  return fmt::format(
      "{} {}",
      time.wake_up > time.reload
          ? "its device falls asleep between executions; back to back, one takes about"
          : "its weights do not stay in the device's memory; if they did, an execution would take about",
      to_string(needed));
}

std::string describe_sustained(const StreamReport& stream, std::span<const StreamReport* const> others) {
  if (stream.time.throttled == Duration::zero() || stream.timeline.empty() ||
      when_sustained(stream) <= when_cold(stream)) {
    return {};
  }
  std::string text = fmt::format("heat slows it from {} when cold to {} at the end",
                                 to_string(when_cold(stream)), to_string(when_sustained(stream)));
  const auto rival = std::ranges::find_if(others, [&](const StreamReport* other) {
    return other->model == stream.model && !other->timeline.empty() &&
           when_cold(*other) > when_cold(stream) && when_sustained(*other) < when_sustained(stream);
  });
  if (rival == others.end() || stream.model.empty()) return text;
  return text + fmt::format(", so it starts faster than {} ({}) and ends slower", (*rival)->name,
                            to_string(when_sustained(**rival)));
}

}  // namespace nnemu
