#include "emulator/analysis/explore/trial/call_log.h"

#include <algorithm>

namespace nnemu::explore {
namespace {

constexpr std::size_t kTimesKept = 16'384;
constexpr std::size_t kFiringsKept = 64;

}  // namespace

CallLog::CallLog(const Scenario& scenario) {
  for (const FaultSpec& fault : scenario.faults)
    faults_.push_back({{.call = fault.call}, std::holds_alternative<Corrupt>(fault.effect)});
}

void CallLog::subscribe(EventSource& events) {
  events.subscribe<&CallLog::call_ended, &CallLog::fault_fired>(*this);
}

void CallLog::call_ended(const CallEnded& event) {
  Calls& calls = sites_[{event.device, event.call}];
  if (++calls.count <= kTimesKept) calls.began.push_back(event.began);
}

void CallLog::fault_fired(const FaultFired& event) {
  Fault& fault = faults_[position(event.fault)];
  fault.site.device = event.device;
  if (&fault == &faults_.back() && fault.firings.empty()) {
    for (auto& [site, calls] : sites_) calls.before_last_fault = calls.count;
  }
  const auto calls = sites_.find(fault.site);
  // One firing more than the limit is kept, so that calls_affected_by() can tell that there were too many.
  if (fault.firings.size() <= kFiringsKept)
    fault.firings.push_back({event.time, calls == sites_.end() ? 0 : calls->second.count});
}

bool CallLog::saw_corruption() const {
  return std::ranges::any_of(faults_,
                             [](const Fault& fault) { return fault.corrupts && !fault.firings.empty(); });
}

std::vector<std::uint64_t> CallLog::calls_affected_by(std::size_t fault) const {
  const auto& [site, corrupts, firings] = faults_[fault];
  if (firings.size() > kFiringsKept) return {};
  const auto calls = sites_.find(site);
  std::vector<std::uint64_t> numbers;
  for (const Firing& firing : firings) {
    const auto is_earlier = [&](Time began) { return began < firing.time; };
    const std::uint64_t begun =
        calls == sites_.end() ? 0 : std::ranges::count_if(calls->second.began, is_earlier);
    // The affected call comes after every call that began earlier, every call that had already ended, and the
    // call of the previous firing.
    numbers.push_back(1 + std::max({begun, firing.calls_ended, numbers.empty() ? 0 : numbers.back()}));
  }
  return numbers;
}

}  // namespace nnemu::explore
