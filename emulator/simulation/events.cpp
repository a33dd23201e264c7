#include "emulator/simulation/events.h"

#include <algorithm>

#include "runtime/core/format.h"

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

Names<ObjectKind> names_of(ObjectKind) {
  using enum ObjectKind;
  static constexpr Named<ObjectKind> kNames[] = {{kModel, "model"},
                                                 {kCompilation, "compilation"},
                                                 {kExecution, "execution"},
                                                 {kBurst, "burst"},
                                                 {kEvent, "event"},
                                                 {kMemory, "memory"},
                                                 {kMemoryDescriptor, "memory descriptor"}};
  return kNames;
}

std::string describe(const LeakedObjects& leak) {
  constexpr std::size_t kMaxCompilationsNamed = 4;
  std::string noun(name_of(leak.kind));
  if (leak.count != 1) noun = leak.kind == ObjectKind::kMemory ? "memories" : noun + "s";

  std::string shares;
  for (std::size_t at = 0; at < std::min(leak.by_compilation.size(), kMaxCompilationsNamed); ++at) {
    const auto [compilation, count] = leak.by_compilation[at];
    if (at > 0) shares += ", ";
    if (leak.kind != ObjectKind::kCompilation) shares += fmt::format("{} of ", count);
    shares += fmt::format("compilation {}", compilation);
  }
  if (leak.by_compilation.size() > kMaxCompilationsNamed) shares += ", ...";

  std::string text = fmt::format("{} {}", leak.count, noun);
  if (!shares.empty()) text += fmt::format(" ({})", shares);
  if (leak.process > 1) text += fmt::format(" in process {}", leak.process);
  return text;
}

void EventSource::subscribe_to_all(const std::function<void(const AnyEvent&)>& handler) {
  std::apply([&](auto&... lists) { (lists.emplace_back(handler), ...); }, handlers_);
}

void EventStream::send(const AnyEvent& event) const {
  std::visit([this](const auto& alternative) { send(alternative); }, event);
}

bool EventStream::wants_placement(const CompilationEnded& event) const {
  return std::ranges::any_of(source_.placement_filters_, [&](const auto& filter) { return filter(event); });
}

}  // namespace nnemu
