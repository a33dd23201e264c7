#include "emulator/report/text/slowness.h"

#include <algorithm>
#include <vector>

#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// A period in which every execution failed has no latency.
std::vector<Period> periods_with_results(const StreamReport& stream) {
  std::vector<Period> periods = stream.timeline;
  std::erase_if(periods, [](const Period& period) { return period.results == 0; });
  return periods;
}

}  // namespace

std::string bars(std::span<const double> heights) {
  constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const double height : heights)
    text += kBars[std::min(std::size(kBars) - 1, static_cast<std::size_t>(height * std::size(kBars)))];
  return text;
}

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
  // The rest is arrivals that queue in the application, pauses before retries, and answers that faults delay.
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
  const std::vector<Period> periods = periods_with_results(stream);
  if (periods.size() < kFewestPeriods) return {};
  const auto [least, most] = std::ranges::minmax(periods, {}, &Period::mean);
  if (most.mean - least.mean <= least.mean / 2) return {};
  std::vector<double> heights;
  heights.reserve(periods.size());
  for (const Period& period : periods) heights.push_back(share_of(period.mean, most.mean));
  // The bars come last, so that a wrapped line does not separate a number from its unit.
  return fmt::format("over time ({} to {}): {}", to_string(least.mean), to_string(most.mean), bars(heights));
}

}  // namespace nnemu
