#include "emulator/report/text/slowness.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

// A period in which every execution failed has no latency.
std::vector<Period> periods_with_results(const StreamReport& stream) {
  std::vector<Period> periods = stream.timeline;
  std::erase_if(periods, [](const Period& period) { return period.results == 0; });
  return periods;
}

Duration when_cold(const StreamReport& stream) {
  const std::vector<Period> periods = periods_with_results(stream);
  return periods.empty() ? Duration::zero() : periods.front().mean;
}

Duration when_sustained(const StreamReport& stream) {
  const std::vector<Period> periods = periods_with_results(stream);
  return periods.empty() ? Duration::zero() : periods.back().mean;
}

}  // namespace

std::string describe_time(const StreamReport& stream) {
  const TimeSplit& time = stream.time;
  const WaitReport* rival = main_rival(stream);
  const std::string waiting = rival ? fmt::format("waiting behind {}{}", rival->stream,
                                                  stream.waited_for.size() > 1 ? " and others" : "")
                                    : "";
  std::vector<std::pair<Duration, std::string_view>> parts = {{time.compute - stream.hung, "compute"},
                                                              {stream.hung, "hung"}};
  for (const TimePart& part : kTimeParts) {
    if (part.length == &TimeSplit::compute) continue;
    const bool names_rival = part.length == &TimeSplit::slot_wait && rival != nullptr;
    parts.emplace_back(time.*part.length, names_rival ? waiting : part.description);
  }
  double in_steps = 0;
  for (const auto& [duration, words] : parts) in_steps += static_cast<double>(duration.count());
  const double whole = std::max(in_steps, static_cast<double>(stream.latency.mean.count()));
  // Arrivals that queue in the application, pauses before retries, and answers that faults delay.
  parts.emplace_back(Duration(static_cast<Duration::rep>(whole - in_steps)), "waiting outside the devices");
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.first; });

  if (static_cast<double>((time.compute - stream.hung).count()) >= 0.95 * whole) return {};
  std::string text;
  for (const auto& [duration, words] : parts) {
    const double share = static_cast<double>(duration.count()) / whole;
    if (share >= 0.01) append_part(text, fmt::format("{} {}", words, percent(share)));
  }
  return text;
}

std::string describe_trend(const StreamReport& stream) {
  constexpr std::size_t kFewestPeriods = 8;
  constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::vector<Period> periods = periods_with_results(stream);
  if (periods.size() < kFewestPeriods) return {};
  const auto [least, most] = std::ranges::minmax(periods, {}, &Period::mean);
  if (most.mean - least.mean <= least.mean / 2) return {};
  std::string bars;
  for (const Period& period : periods) {
    const double height = share_of(period.mean, most.mean);
    bars += kBars[std::min(std::size(kBars) - 1, static_cast<std::size_t>(height * std::size(kBars)))];
  }
  // The bars come last, so that a wrapped line does not part a number from its unit.
  return fmt::format("over time ({} to {}): {}", to_string(least.mean), to_string(most.mean), bars);
}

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
